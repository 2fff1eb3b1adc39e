"""Faults that are shown as one message, with no traceback."""


class LineageError(Exception):
    """The work failed, through no fault of the input."""

    exit_code = 1


class InputError(LineageError):
    """The usage, input or configuration is wrong. The message names the cause and the fix."""

    exit_code = 2
