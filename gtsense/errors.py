"""Faults that a user can mend. Each message gives the place, the cause and the remedy."""


class GtsenseError(Exception):
    """Bad data, a bad model or a failed job: the command line prints it and exits with 1."""


class UsageError(GtsenseError):
    """A bad flag or setting: the command line prints it and exits with 2."""
