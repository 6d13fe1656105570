"""Every link, command and option that the manual gives exists."""

import re

import pytest
import typer

from appliance.cli.main import build_app
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "models" / "README.md", *ROOT.glob("docs/*.md")]
each_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(scope="module")
def wmft():
    return typer.main.get_command(build_app([]))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def unknown_words(command, line):
    """Return the subcommands and options of a command line that do not exist."""
    words = line.split()
    while words and words[0].isalpha() and hasattr(command, "commands"):
        if words[0] not in command.commands:
            return words[:1]
        command = command.commands[words.pop(0)]
    known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    return sorted(set(re.findall(r"--[a-z-]+", line)) - known - {"--help"})


@each_page
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_every_command_and_option_exists(page, wmft):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    lines = re.findall(r"(?:^|`)(?:sudo )?wmft ([^`#\n]+)", text, re.MULTILINE)
    assert {line: unknown_words(wmft, line) for line in lines if unknown_words(wmft, line)} == {}


def test_a_wrong_command_or_option_is_found(wmft):
    assert unknown_words(wmft, "hub serv --port 1") == ["serv"]
    assert unknown_words(wmft, "hub serve --port 1 --prot 2") == ["--prot"]
