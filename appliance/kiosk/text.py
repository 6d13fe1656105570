"""Words for the screen, translated only when they are shown or spoken."""

import re
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from appliance.language import translations


@dataclass(frozen=True)
class Text:
    """An English message of a gettext domain, with values for its `{placeholders}`."""

    message: str
    domain: str = "kiosk"
    values: tuple[tuple[str, "Text | str | int"], ...] = ()

    @classmethod
    def verbatim(cls, words: str) -> Self:
        """Words that are not ours to translate, such as a code or a centre's name."""
        return cls("{words}", values=(("words", words),))

    def fill(self, **values: "Text | str | int") -> Self:
        return replace(self, values=tuple(values.items()))

    def render(self, language: str) -> str:
        values = {name: v.render(language) if isinstance(v, Text) else v for name, v in self.values}
        return translations(self.domain, language).gettext(self.message).format(**values)

    @cached_property
    def id(self) -> str:
        """Names the sound file. It follows the English words, so stale speech is never played."""
        english = self.render("en")
        first_words = "-".join(re.findall(r"[a-z0-9]+", english.lower())[:5])
        return f"{first_words}-{zlib.crc32(english.encode()):08x}"
