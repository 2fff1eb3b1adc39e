"""Finds the plain statements of a script, within whatever procedures, branches and loops."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from fivetran_lineage.integrations.readers.sql.boundaries import WRITES, outermost, statement_end
from fivetran_lineage.integrations.readers.sql.tokens import (
    BATCH,
    STRING,
    Token,
    content_of,
    text_of,
    tokenize,
)
from fivetran_lineage.integrations.readers.sql.variables import Variables

_ROUTINE = re.compile(
    r"(?:create|alter) (?:or \w+ )?(?:secure |temp\w* |(?:non)?editionable |definer = .{1,60}? )*"
    r"(procedure|proc|function|trigger|task|package body|package) (?:if not exists )?"
)
_CALLS = frozenset({"call", "exec", "execute"})
_VERBS = WRITES | _CALLS | {"select", "with", "create", "alter", "drop", "truncate", "copy", "bulk"}
_VERBS |= {"grant", "revoke", "use", "set", "unload"}
_CONTROL_WORDS = """begin end if else elsif elseif while for loop repeat until case when then
    exception declare let return raise raiserror throw print open close fetch deallocate commit
    rollback exit break continue leave null perform goto waitfor dbcc do exists < deny refresh
    quit try catch disconnect nowait"""
_CONTROL = frozenset(_CONTROL_WORDS.split())
_HARMLESS = re.compile(
    r"(?:grant|revoke|comment|with nowait|exec\w* (?:\w+ \. )?sp_\w*extendedproperty"
    r"|(?:create|alter|drop(?! schema| database)) "
    r"(?:or replace )?(?:unique |clustered |nonclustered |bitmap )*(?:index|database|schema|type"
    r"|domain|sequence|role|user|login|stage|file format|aggregate|warehouse|session|default)"
    r"|alter .* (?:owner to|constraint|primary key|foreign key|attach partition))\b"
    r"(?!.* (?:clone|swap with) )"
)
_OTHER_LANGUAGES = re.compile(r"\blanguage (javascript|python|java|scala|js|c|plv8|plpython\w*)\b")
_DYNAMIC = "it runs dynamic SQL, which is known only at run time"


class Plain(NamedTuple):
    sql: str
    #: Variables in it that hold what an earlier query gave.
    variables: tuple[str, ...] = ()


@dataclass
class Block:
    """A routine or, with no name, what lies outside them."""

    name: str
    variables: Variables
    statements: list[Plain] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    #: The names of the procedures that it calls.
    calls: list[str] = field(default_factory=list)


def blocks_of(sql: str, dialect: str) -> list[Block]:
    splitter = _Splitter(dialect)
    splitter.walk(tokenize(sql, dialect), splitter.blocks[0], is_code=False)
    return splitter.blocks


class _Splitter:
    def __init__(self, dialect: str) -> None:
        self._dialect = dialect
        self.blocks = [Block("", Variables(dialect))]

    def walk(self, tokens: list[Token], outer: Block, is_code: bool) -> None:
        index, block, is_declaring = 0, outer, False
        while index < len(tokens):
            key, inside = tokens[index].key, is_code or block is not outer
            if key in (";", BATCH):
                block, is_declaring = (block, is_declaring) if key == ";" else (outer, False)
                index += 1
            elif header := _ROUTINE.match(_keys(tokens[index : index + 16]) + " "):
                index, inline = self._routine(tokens, index + header[0].count(" "), header[1])
                block, is_declaring = inline or outer, bool(inline) and self._dialect == "oracle"
            elif key == "do" and (body := _string_in(tokens[index : index + 4])):
                self.walk(tokenize(content_of(body), self._dialect), block, is_code=True)
                index = statement_end(tokens, index, self._dialect)
            elif key in _VERBS or not (inside or is_declaring or _is_control(tokens, index)):
                end = statement_end(tokens, index, self._dialect)
                self._statement(tokens[index:end], block, inside)
                index = end
            else:
                end = self._control_end(tokens, index)
                is_declaring = self._control(tokens[index:end], block, is_declaring)
                is_code = is_code or (key == "declare" and self._dialect != "tsql")
                index = end

    def _control_end(self, tokens: list[Token], start: int) -> int:
        if tokens[start].key in ("begin", "else", "loop"):
            return start + 1
        for index in outermost(tokens, start):
            key = tokens[index].key if index < len(tokens) else ";"
            before = tokens[index - 1].key
            is_verb = key in _VERBS and before != "." and (key, before) != ("with", "timestamp")
            is_next = self._dialect == "tsql" and key in ("declare", "fetch", "if", "while")
            opens = key == "begin" or before in ("then", "loop", "do")
            if index > start and (is_verb or is_next or opens or key in (";", BATCH)):
                break
        return index

    def _control(self, tokens: list[Token], block: Block, is_declaring: bool) -> bool:
        """Returns whether declarations follow."""
        first, variables = tokens[0].key, block.variables
        if first == "declare" and _keys(tokens[2:4]).removeprefix("as ").startswith("table"):
            variables.tables.add(tokens[1].key)
            columns = text_of(tokens[3 + (tokens[2].key == "as") :])
            block.statements.append(Plain(f"create table #{tokens[1].text[1:]} {columns}"))
            return False
        if first in ("procedure", "function"):
            _declare_parameters(tokens, variables)
        elif first in ("declare", "let") or (is_declaring and first != "begin"):
            variables.declare(tokens)
        variables.note(tokens)
        if first == "declare":
            return self._dialect in ("postgres", "redshift", "oracle", "snowflake")
        if not is_declaring and first not in _CONTROL and ":=" not in _keys(tokens):
            _note_bare_call(tokens, block)
        return is_declaring and first != "begin"

    def _routine(self, tokens: list[Token], start: int, kind: str) -> tuple[int, Block | None]:
        """Returns where to go on, and the routine if its body goes on from there."""
        block = Block(_name_at(tokens, start), Variables(self._dialect))
        *places, end = outermost(tokens, start)
        opening = next((i for i in places if _opens_body(tokens, i)), end)
        _declare_parameters(tokens[start:opening], block.variables)
        if kind == "trigger":
            block.variables.fill("new", "old")
        if opening == end and kind != "trigger":
            return end, None
        self.blocks.append(block)
        body = _string_in(tokens[opening + 1 : opening + 2])
        if language := _OTHER_LANGUAGES.search(_keys([tokens[i] for i in places])):
            block.gaps.append(f"it is written in {language[1]}, whose SQL is not read")
        elif body:
            # A function's body may be a mere expression, and then it is skipped as control is.
            self.walk(tokenize(content_of(body), self._dialect), block, is_code=True)
        elif opening < end:
            return opening + (tokens[opening].key != "begin"), block
        return end, None

    def _statement(self, tokens: list[Token], block: Block, is_code: bool) -> None:
        first, keys = tokens[0].key, _keys(tokens[:60])
        if _HARMLESS.match(keys):
            return None
        if first == "bulk":
            return block.gaps.append(f"it loads {_name_at(tokens, 2)} from a file")
        if first in _CALLS:
            return self._call(tokens, block)
        block.variables.note(tokens)
        if first == "set" and "search_path" not in keys and (is_code or self._dialect == "tsql"):
            return None
        if is_code and self._dialect != "tsql":
            tokens = _without_into(tokens, block.variables)
        tokens, used = block.variables.replace(tokens)
        block.statements.append(Plain(text_of(tokens), tuple(used)))
        return None

    def _call(self, tokens: list[Token], block: Block) -> None:
        body = _string_in(tokens[2:]) if len(tokens) == 3 and tokens[1].key == "immediate" else None
        start = 3 if _keys(tokens[2:3]) == "=" else 1
        name = _name_at(tokens, start)
        is_call = tokens[0].key == "call" or self._dialect in ("tsql", "oracle")
        if body and body.text.startswith("$"):
            self.walk(tokenize(content_of(body), self._dialect), block, is_code=True)
        elif is_call and name[:1].isalpha() and not name.endswith(("immediate", "sp_executesql")):
            block.calls.append(name)
        else:
            block.gaps.append(_DYNAMIC)


def _keys(tokens: list[Token]) -> str:
    return " ".join(token.key for token in tokens)


def _string_in(tokens: list[Token]) -> Token | None:
    return next((token for token in tokens if token.key == STRING), None)


def _is_control(tokens: list[Token], index: int) -> bool:
    return tokens[index].key in _CONTROL or _keys(tokens[index + 1 : index + 2]) in (":=", ":")


def _opens_body(tokens: list[Token], index: int) -> bool:
    key, before = tokens[index].key, tokens[index - 1].key
    is_type = before.startswith("@") or before in ("execute", "exec", "new", "old", "table")
    return key == "begin" or (key in ("as", "is") and not is_type)


def _name_at(tokens: list[Token], start: int) -> str:
    end = start + 1
    while end + 1 < len(tokens) and tokens[end].key == ".":
        end += 2
    return re.sub(r'["`\[\]]', "", "".join(token.key for token in tokens[start:end]))


def _note_bare_call(tokens: list[Token], block: Block) -> None:
    """PL/SQL calls a procedure by its name alone."""
    name = _name_at(tokens, 0)
    after = _keys(tokens[name.count(".") * 2 + 1 :][:1])
    if after in ("", "(") and name[:1].isalpha() and not name.startswith(("dbms_output", "raise")):
        block.calls.append(name)


def _declare_parameters(header: list[Token], variables: Variables) -> None:
    opening = next((i for i, token in enumerate(header) if token.key == "("), len(header))
    depth = 0
    for index in range(opening, len(header)):
        depth += (header[index].key == "(") - (header[index].key == ")")
        if not depth:
            return
        if depth == 1 and header[index].key in ("(", ","):
            variables.declare(header[index + 1 : index + 5])


def _without_into(tokens: list[Token], variables: Variables) -> list[Token]:
    """In a procedure, SELECT INTO and RETURNING INTO fill variables, and make no table."""
    places = [index for index in outermost(tokens) if index < len(tokens)]
    has_values = False
    for index in places[:-1]:
        key, after = tokens[index].key, tokens[index + 1].key
        has_values = key in ("select", "returning") or (has_values and key not in WRITES)
        if key == "into" and has_values and after not in ("temp", "temporary", "table"):
            ends = (i for i in places if i > index and tokens[i].key in ("from", "where", "limit"))
            end = next(ends, len(tokens))
            variables.fill(*(t.key for t in tokens[index + 1 : end] if t.key not in ",:."))
            return tokens[:index] + tokens[end:]
    return tokens
