"""Failures that are the user's to mend, as opposed to faults of the program."""


class UserError(Exception):
    """Bad input or a missing part. The message is one line that names the cause and, if known, the remedy."""
