"""A person's code: three digits for the kiosk, four drawn at random, and a check digit.

Random digits keep a code from being guessed from its neighbour, or given twice after a restore.
"""

import re
import secrets
from collections.abc import Container

from appliance.errors import UserError

CODE_LENGTH = 8
# Damm's quasigroup: it catches every wrong digit and every swap of neighbours.
_DAMM = (
    "0317598642",
    "7092154863",
    "4206871359",
    "1750983426",
    "6123045978",
    "3674209581",
    "5869720134",
    "8945362017",
    "9438617205",
    "2581436790",
)


class BadCode(UserError):
    """What was typed or scanned cannot be anybody's code."""


def new_prefix() -> str:
    return str(100 + secrets.randbelow(900))


def new_code(prefix: str, taken: Container[str]) -> str:
    first = secrets.randbelow(10_000)
    for step in range(10_000):
        digits = f"{prefix}{(first + step * 3571) % 10_000:04}"
        if (code := digits + check_digit(digits)) not in taken:
            return code
    raise UserError(f"all 10,000 codes that begin with {prefix} are in use: give the kiosk a new prefix")


def check_digit(digits: str) -> str:
    interim = "0"
    for digit in digits:
        interim = _DAMM[int(interim)][int(digit)]
    return interim


def parse_code(text: str) -> str:
    """The eight digits of a code as typed or scanned, with or without spaces and dashes."""
    digits = re.sub(r"[\s\-\u2010-\u2015.]", "", text)
    if not re.fullmatch(f"[0-9]{{{CODE_LENGTH}}}", digits):
        raise BadCode(f"a code has {CODE_LENGTH} digits")
    if check_digit(digits) != "0":
        raise BadCode(f"{format_code(digits)} is not a code: one of its digits is wrong")
    return digits


def format_code(code: str) -> str:
    return f"{code[:4]} {code[4:]}"
