import os
import subprocess
import sys

import typer
from typer.testing import CliRunner

from appliance.cli.main import build_app
from appliance.settings import Centre
from tests.journeys.known_reach import reach, save


def test_a_name_that_the_output_cannot_carry_is_escaped(tmp_path):
    command = ["--data", tmp_path, "score", save(reach(), tmp_path / "Żak.csv"), "--task=5", "--arm=right"]
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "appliance", *command],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    assert rb"\u017bak.csv: task 5" in ran.stdout
    assert b"appliance.cli.selection" not in ran.stderr, "other commands were imported"


def test_no_list_of_commands_cuts_a_summary_short():
    app = build_app([])
    groups = [
        [name] for name, each in typer.main.get_command(app).commands.items() if hasattr(each, "commands")
    ]
    for path in ([], ["hub", "account"], *groups):
        shown = CliRunner().invoke(app, [*path, "--help"], terminal_width=78).output
        assert "Commands:" in shown and "..." not in shown.partition("Commands:")[2], shown


def test_a_language_may_be_typed_in_capitals(tmp_path):
    (tmp_path / "settings.toml").write_text('[centre]\nlanguage = "ES"\n')
    assert Centre.load(tmp_path).language == "es"
