"""Standard output for a program that speaks a protocol on it."""

import os
import sys
from typing import BinaryIO


def take_standard_output() -> BinaryIO:
    """Whatever else is printed, even by a driver in C or a child, then goes to standard error."""
    sys.stdout.flush()
    own = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return own
