"""Between offsets in a text and the protocol's positions.

pygls also ends a line at a form feed or a line separator, which the protocol does not.
"""

import re
from bisect import bisect_right

from lsprotocol import types

_LINE_END = re.compile(r"\r\n|\r|\n")
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    def __init__(self, text: str, encoding: str) -> None:
        self._text = text
        self._codec, self._size = _UNITS[encoding]
        self._starts = [0, *(end.end() for end in _LINE_END.finditer(text))]

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._starts):
            return len(self._text)
        start, end = [*self._starts, len(self._text)][position.line : position.line + 2]
        line = self._text[start:end].rstrip("\r\n").encode(self._codec, "replace")
        return start + len(line[: position.character * self._size].decode(self._codec, "ignore"))

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self._position(start), self._position(end))

    def _position(self, offset: int) -> types.Position:
        line = bisect_right(self._starts, offset) - 1
        before = self._text[self._starts[line] : offset].encode(self._codec, "replace")
        return types.Position(line, len(before) // self._size)
