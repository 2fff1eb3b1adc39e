"""A procedure's variables, which must not be taken for columns."""

from fivetran_lineage.integrations.readers.sql.tokens import Token

_MODES = ("in", "out", "inout", "variadic", "declare", "let", "cursor")
_NAME_FOLLOWS = (".", "as", "into", "update", "join", "table")


class Variables:
    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        self._names: set[str] = set()
        #: Those that hold what a query gave.
        self._filled: set[str] = set()
        self.tables: set[str] = set()

    def declare(self, tokens: list[Token]) -> None:
        """The first name of a declaration or a parameter."""
        names = [token.key for token in tokens if token.key not in _MODES]
        if len(names) > 1 and names[0].isidentifier():
            self._names.add(names[0])

    def fill(self, *names: str) -> None:
        self._names.update(names)
        self._filled.update(names)

    def note(self, tokens: list[Token]) -> None:
        """Follows assignments, loops and fetches."""
        keys = [token.key for token in tokens]
        is_data = "from" in keys or not self._filled.isdisjoint(keys)
        for index, key in enumerate(keys[:-1]):
            after = keys[index + 1]
            if key == "for" and keys[index + 2 : index + 3] in (["in"], ["as"]):
                self.fill(after)
            elif key == "into" and "fetch" in keys:
                self.fill(*(each for each in keys[index + 1 :] if each not in ",:"))
            elif is_data and key[0] == "@" and after in ("=", "+"):
                if keys[index - 1] in ("set", "select", ","):
                    self.fill(key)
            elif is_data and after == ":=" and keys[0] not in ("declare", "let"):
                self.fill(key if keys[0] not in self._names else keys[0])
        if is_data and keys[0] in ("set", "declare", "let") and keys[1:]:
            self.fill(keys[1])

    def replace(self, tokens: list[Token]) -> tuple[list[Token], list[str]]:
        """The statement with null for each variable, and those of them that held data."""
        result: list[Token] = []
        used, index = [], 0
        listed = _column_list(tokens)
        while index < len(tokens):
            token = tokens[index]
            if token.key in self.tables:
                result.append(token._replace(text=f"#{token.text[1:]}"))
            elif index not in listed and self._is_variable(tokens, index):
                used += [token.text] * (token.key in self._filled)
                if result and result[-1].text in (":", "$"):
                    result.pop()
                while index + 2 < len(tokens) and tokens[index + 1].key == ".":
                    index += 2
                result.append(Token("null", "null"))
            else:
                result.append(token)
            index += 1
        return result, list(dict.fromkeys(used))

    def _is_variable(self, tokens: list[Token], index: int) -> bool:
        key, before = tokens[index].key, tokens[index - 1].key
        after = tokens[index + 1].key if index + 1 < len(tokens) else ""
        if key not in self._names or before in (*_NAME_FOLLOWS, "from") or after == "(":
            return False
        if self._dialect == "snowflake":
            sign = tokens[index - 1]
            is_path = not sign.is_spaced and tokens[index - 2].key[-1] not in "(,=<>+-*/|"
            return before == "$" or (before == ":" and not is_path)
        return not (after == "=" and before in ("set", ","))


def _column_list(tokens: list[Token]) -> range:
    keys = [token.key for token in tokens]
    start = keys.index("insert") if "insert" in keys else len(keys)
    ends = (i for i in range(start, len(keys)) if keys[i] in ("values", "select"))
    return range(start, next(ends, start))
