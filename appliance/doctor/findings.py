"""What a check says."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from appliance.errors import UserError


class Verdict(StrEnum):
    OK = "ok"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    detail: str  # what was seen; for a failure, the cause and the remedy


class Fault(UserError):
    """A check failed. The message gives the cause, then the remedy."""


class Skip(Exception):
    """A check cannot be made, or does not apply. The message says why."""


def examine(name: str, check: Callable[[], str]) -> Finding:
    """Run a check that returns what it saw. However it fails, the others still run."""
    try:
        return Finding(name, Verdict.OK, check())
    except Skip as reason:
        return Finding(name, Verdict.SKIPPED, str(reason))
    except UserError as error:
        return Finding(name, Verdict.FAILED, str(error))
    except OSError as error:
        return Finding(
            name, Verdict.FAILED, f"{error}; check that the path exists and that this user may use it"
        )
    except Exception as error:
        return Finding(name, Verdict.FAILED, f"{type(error).__name__}: {error}; install this program again")
