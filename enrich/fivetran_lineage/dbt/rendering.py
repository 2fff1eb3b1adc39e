"""Renders the Jinja that the manifest leaves as it was typed, with no warehouse and no dbt.

What only a run knows, such as a var or a query's result, is `Unknown`. Where the Jinja branches on
it, each branch is rendered.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache, partial, wraps
from types import SimpleNamespace
from typing import Any, NoReturn

from jinja2 import Template
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from fivetran_lineage.dbt.manifest import PACKAGE, Manifest, Node, meta_of, quoted, unquoted
from fivetran_lineage.dbt.requests import RUN_TIME

_MAX_BRANCHES = 64
_OF_A_RUN = ("is_incremental", "should_full_refresh", "load_relation", "load_cached_relation")


class UnrenderableError(Exception):
    pass


class _Return(Exception):
    """Carries the value of dbt's `return()`."""


class Unknown:
    # The sandbox asks for these before a call.
    unsafe_callable = alters_data = False

    def __init__(self, guess: Callable[[], bool]) -> None:
        self._guess = guess

    def __str__(self) -> str:
        return RUN_TIME

    def __getattr__(self, name: str) -> "Unknown":
        if name.startswith(("_", "jinja_")):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: object, **named: object) -> "Unknown":
        return self

    def __bool__(self) -> bool:
        return self._guess()

    def __eq__(self, other: object) -> bool:
        return self._guess()

    def __iter__(self) -> NoReturn:
        raise UnrenderableError

    __getitem__ = __add__ = __radd__ = __call__
    __contains__ = __lt__ = __gt__ = __le__ = __ge__ = __eq__
    __hash__ = object.__hash__


@dataclass(frozen=True)
class Relation:
    """As much of dbt's as hooks use."""

    dialect: str
    database: str | None
    schema: str | None
    identifier: str | None

    @property
    def name(self) -> str | None:
        return self.identifier

    table = name

    def render(self) -> str:
        parts = (self.database, self.schema, self.identifier)
        return ".".join(quoted(unquoted(str(part)), self.dialect) for part in parts if part)

    __str__ = render

    def incorporate(self, path: dict[str, Any] | None = None, **_: object) -> "Relation":
        return replace(self, **(path or {}))

    def replace_path(self, **path: Any) -> "Relation":
        return replace(self, **path)

    def include(self, **parts: bool) -> "Relation":
        return self.incorporate({part: None for part, is_kept in parts.items() if not is_kept})

    def quote(self, **_: bool) -> "Relation":
        return self


class _Names(dict[str, Any]):
    """Jinja's names. Each is looked up when it is first used."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __contains__(self, name: object) -> bool:
        return True

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, self._find(name))


def relation_of(node: Node, dialect: str) -> Relation:
    return Relation(dialect, node.database, node.schema, node.identifier)


def render(text: str, node: Node, manifest: Manifest) -> list[str]:
    """The SQL that each branch would run, without repeats."""
    found: dict[str, None] = {}
    pending: list[list[bool]] = [[]]
    for _ in range(_MAX_BRANCHES):
        branch = _Branch(node, manifest, pending.pop())
        try:
            found[branch.render(text)] = None
        except _Stopped:
            pass
        except Exception as error:  # A user's macro can raise anything.
            raise UnrenderableError from error
        pending += branch.others()
        if not pending:
            return list(found)
    raise UnrenderableError


class _Stopped(Exception):
    """The macro raises an error of its own on this branch, so dbt would run nothing."""


class _Branch:
    def __init__(self, node: Node, manifest: Manifest, given: list[bool]) -> None:
        self._node, self._manifest = node, manifest
        self._given, self._guesses = given, list[bool]()
        self._unknown = Unknown(self._guess)
        self._ran: list[str] = []
        self._names = _Names(self._find)
        self._names.update(self._given_by_dbt())

    def render(self, text: str) -> str:
        template = _template(text)
        sql = "".join(template.root_render_func(self._context(template)))
        return "\n;\n".join(filter(None, (*self._ran, sql.strip())))

    def others(self) -> Iterator[list[bool]]:
        for position in range(len(self._given), len(self._guesses)):
            yield [*self._guesses[:position], False]

    def _guess(self) -> bool:
        position = len(self._guesses)
        self._guesses.append(self._given[position] if position < len(self._given) else True)
        return self._guesses[-1]

    def _context(self, template: Template) -> Context:
        return template.new_context(self._names, shared=True)

    def _given_by_dbt(self) -> dict[str, Any]:
        node, dialect = self._node, self._manifest.dialect
        return {
            **_environment().globals,
            **dict.fromkeys(_OF_A_RUN, self._unknown),
            **dict.fromkeys(("log", "print", "drop_relation_if_exists"), _nothing),
            **{call: partial(self._relation, call) for call in ("ref", "source", "function")},
            "this": relation_of(node, dialect),
            "database": node.database,
            "schema": node.schema,
            "execute": True,
            "return": _return,
            "exceptions": SimpleNamespace(warn=_nothing, raise_compiler_error=_stop),
            "run_query": self._run,
            "statement": self._statement,
            "api": {"Relation": {"create": partial(_create, dialect)}},
            "adapter": _Members(self._of_adapter),
        }

    def _find(self, name: str) -> Any:
        node = self._node
        # Copies, since a macro may change them.
        if name == "model":
            return deepcopy(node.raw)
        if name == "config":
            get, meta = deepcopy(node.config).get, deepcopy(meta_of(node.raw)).get
            return SimpleNamespace(
                get=_with_default(get), require=get, meta_get=_with_default(meta)
            )
        if name in self._manifest.macro_packages or name == PACKAGE:
            return _Members(lambda macro: self._macro(macro, name))
        return self._macro(name)

    def _of_adapter(self, name: str) -> Any:
        known = {
            "dispatch": self._dispatch,
            "quote": lambda name: quoted(str(name), self._manifest.dialect),
            "drop_relation": _nothing,
            "commit": _nothing,
        }
        return known.get(name, self._unknown)

    def _run(self, sql: object) -> Unknown:
        self._ran.append(str(sql).strip())
        return self._unknown

    def _statement(self, *_: object, caller: Callable[[], str], **__: object) -> str:
        self._run(caller())
        return ""

    def _relation(self, kind: str, *names: object, **named: object) -> object:
        version = named.get("v") or named.get("version")
        found = self._manifest.named(kind, [str(name) for name in names], version)
        return relation_of(found, self._manifest.dialect) if found else self._unknown

    def _dispatch(self, macro_name: str, *_: object, **__: object) -> Any:
        names = (f"{prefix}__{macro_name}" for prefix in (self._manifest.adapter, "default"))
        name = next((name for name in names if name in self._manifest.macros_by_name), None)
        return self._macro(name) if name else self._unknown

    def _macro(self, name: str, package: str | None = None) -> Any:
        if package == PACKAGE:  # Ours write comments and tags, and no rows.
            return _nothing
        namesakes = self._manifest.macros_by_name.get(name, {})
        nearest = (package, self._node.package, self._manifest.project_name, *namesakes)
        macro = next((namesakes[each] for each in nearest if each in namesakes), None)
        if macro is None:
            return self._unknown

        def call(*arguments: object, **named: object) -> Any:
            template = _template(macro["macro_sql"])
            context = self._context(template)
            list(template.root_render_func(context))
            try:
                return context.vars[name](*arguments, **named)
            except _Return as returned:
                return returned.args[0]

        return call


class _Members:
    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __getitem__(self, name: str) -> Any:
        return self._find(name)


def _with_default(get: Callable[[str, Any], Any]) -> Callable[..., Any]:
    return lambda name, default=None: get(name, default)


def _create(
    dialect: str, database: Any = None, schema: Any = None, identifier: Any = None, **_: object
) -> Relation:
    parts = (None if part is None else str(part) for part in (database, schema, identifier))
    return Relation(dialect, *parts)


def _nothing(*arguments: object, **named: object) -> str:
    return ""


def _stop(*arguments: object) -> NoReturn:
    raise _Stopped


def _return(value: object) -> NoReturn:
    raise _Return(value)


def _unless_unknown(function: Callable[..., Any]) -> Callable[..., Any]:
    """What a filter or a test makes of an unknown value is unknown too."""

    @wraps(function)
    def guarded(*arguments: Any, **named: Any) -> Any:
        unknown = [each for each in arguments if isinstance(each, Unknown)]
        return unknown[0] if unknown else function(*arguments, **named)

    return guarded


@cache
def _environment() -> SandboxedEnvironment:
    environment = SandboxedEnvironment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
    for name in ("as_text", "as_bool", "as_number", "as_native"):
        environment.filters[name] = lambda value: value
    tables: tuple[dict[str, Any], ...] = (environment.filters, environment.tests)
    for table in tables:
        table.update({name: _unless_unknown(function) for name, function in table.items()})
    return environment


@cache
def _template(text: str) -> Template:
    return _environment().from_string(text)
