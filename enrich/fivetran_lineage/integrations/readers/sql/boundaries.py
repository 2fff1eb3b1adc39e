"""Where a statement ends. T-SQL needs no semicolon, so there the next one's first word tells."""

from collections.abc import Iterator

from fivetran_lineage.integrations.readers.sql.tokens import BATCH, Token

WRITES = frozenset({"insert", "update", "delete", "merge"})
_FIRST_WORDS = """create truncate exec execute declare while begin end else print return raiserror
    throw commit rollback open close deallocate use grant bulk goto waitfor dbcc"""
_ALWAYS_STARTS = frozenset(_FIRST_WORDS.split())
_JOINS_QUERIES = ("union", "all", "except", "intersect", "as", "for")


def outermost(tokens: list[Token], start: int = 0) -> Iterator[int]:
    """The indexes outside brackets and CASEs, up to a semicolon or the batch's end."""
    opened: list[str] = []
    for index in range(start, len(tokens)):
        key = tokens[index].key
        if key in (";", BATCH):
            yield index
            return
        if key == "(" or (key == "case" and index > start and tokens[index - 1].key != "end"):
            if not opened:
                yield index
            opened.append(key)
        elif opened and (key, opened[-1]) in ((")", "("), ("end", "case")):
            opened.pop()
        elif not opened:
            yield index
    yield len(tokens)


def statement_end(tokens: list[Token], start: int, dialect: str) -> int:
    seen: set[str] = set()
    for index in outermost(tokens, start):
        if index == len(tokens) or tokens[index].key in (";", BATCH):
            break
        if dialect == "tsql" and seen and _starts_another(tokens, index, tokens[start].key, seen):
            break
        seen.add(tokens[index].key)
    return index


def _starts_another(tokens: list[Token], index: int, first: str, seen: set[str]) -> bool:
    key, before = tokens[index].key, tokens[index - 1].key
    after = [token.key for token in tokens[index + 1 : index + 4]]
    awaits_body = first == "with" and seen.isdisjoint({*WRITES, "select"})
    awaits_rows = "insert" in seen and seen.isdisjoint({"select", "values", "exec", "execute"})
    if before == "." or first in ("grant", "revoke", "deny"):
        return key in ("create", "begin", "end") and before not in (first, ",")
    if key in WRITES:
        return not (awaits_body or before in ("then", "on", "for", "bulk") or after[:1] == ["join"])
    if key == "select":
        return not (awaits_body or awaits_rows or before in _JOINS_QUERIES)
    if key == "set":
        is_updating = before == "update" or ("update" in seen and "set" not in seen)
        return not (is_updating or first == "alter")
    if key == "with":
        return before != "as" and after[1:] == ["as", "("]
    if key == "if":
        return not (first == "drop" and len(seen) == 2)
    if key in ("drop", "alter"):
        return before != "or" and (first != "alter" or after[:1] in (["table"], ["view"]))
    if key == "fetch":
        return before not in ("rows", "row")
    return key in _ALWAYS_STARTS and not (awaits_rows and key.startswith("exec"))
