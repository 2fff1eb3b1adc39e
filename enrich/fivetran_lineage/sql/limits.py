"""The sizes past which a statement is refused, so that none can hang a run."""

MAX_SCRIPT_CHARACTERS = 10_000_000
#: Brackets, CASEs and prefix operators inside one another.
MAX_NESTING = 100
TOO_DEEP = f"not traced: nested more than {MAX_NESTING} levels deep"
MAX_JOINS = 2_000
#: Columns in one query or subquery. Stars over self-joins can double them at each step.
MAX_COLUMNS = 20_000
#: Columns and edges handled for one statement.
MAX_STEPS = 5_000_000


class UntraceableError(Exception):
    """The statement is given up. The message is the reason for its gap."""
