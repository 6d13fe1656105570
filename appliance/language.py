"""The languages that the product speaks, through gettext."""

import gettext
from functools import cache
from pathlib import Path

LOCALES = Path(__file__).with_name("locales")
LANGUAGES = {"en": "English", "es": "Español"}


@cache
def translations(domain: str, language: str) -> gettext.NullTranslations:
    """Return one part's catalogue. The source text is English, so English needs none."""
    return gettext.translation(domain, LOCALES, [language], fallback=True)


def N_(message: str) -> str:
    """Mark text for the catalogue; it is translated where it is shown."""
    return message
