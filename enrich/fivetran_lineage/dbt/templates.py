"""What a model's Jinja, and that of the macros it calls, says about the SQL it compiles to."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from fivetran_lineage.dbt.manifest import PACKAGE, Manifest, Node

_JINJA = re.compile(r"{#.*?#}|({{.*?}}|{%.*?%})", re.DOTALL)
_CALL = re.compile(r"(\w+)\s*\(")
_ASKS_WHICH_BUILD = re.compile(r"\b(is_incremental|should_full_refresh|FULL_REFRESH)\b")
_READS_DATA = re.compile(r"\b(run_query|load_result|adapter\.execute|invocation_id)\b")
_MAY_READ_CLOCK = re.compile(r"\b(run_started_at|modules|var|env_var)\b")
_QUALIFIED_CALL = re.compile(r"""(?:(\w+)\.)?(\w+)\s*\((?:(?<=dispatch\()\s*['"](\w+))?""")
_LISTS_COLUMNS = re.compile(r"\bget_(columns_in_(relation|table)|missing_columns)\b")
_UNIONS = re.compile(r"union_relations\s*\(")
_LOOKS_FOR_TABLES = re.compile(r"\b(get_relation|load_(cached_)?relation|list_relations\w*)\b")
_QUERIES = re.compile(r"\b(get_columns_in_query|get_column_schema_from_query|statement\s*\()")
_OF_A_RUN = re.compile(
    r"\b(run_started_at|modules\.datetime|env_var|this\.(schema|database)"
    r"|target\.(?!type\b|database\b|dbname\b)\w+)\b|{{\s*schema\s*}}"
)
_DATABASE, _COMMAND = re.compile(r"\btarget\.(database|dbname)\b"), re.compile(r"\bflags\.WHICH\b")
_SPINE = re.compile(r"\bdate_spine\s*\(")
_VAR = re.compile(r"""(?<![\w.])var\s*\(\s*(?:['"]([^'"]+)['"]\s*[,)])?""")
_PARENT_ADAPTERS = {"redshift": ("postgres",), "databricks": ("spark",)}
_LITERAL = re.compile(r"('(?:[^']|'')*'|\b\d+(?:\.\d+)?\b)")
_SQL_COMMENT = re.compile(r"--.*|/\*(?s:.*?)\*/")
#: A string that may be written into the SQL, as a sentence for the log is not.
_NAMES = re.compile(r"""(['"])(\w+(?:\s*,\s*\w+)*)\1""")
_DATE = re.compile(r"'?(19|20)\d\d[-/]?[01]\d[-/]?[0-3]\d")


class Templates:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._reached: dict[str, list[tuple[str, str]]] = {}

    def source_of(self, node: Node) -> str:
        """Its code, then that of each macro that it may reach, but for dbt's own.

        They are found by name, since `depends_on` lacks a call in a branch that did not run.
        """
        texts = [str(node.raw.get("raw_code") or node.raw.get("raw_sql") or "")]
        seen: set[str] = set()
        for text in texts:
            names = set(_CALL.findall(_jinja_in(text))) - seen
            seen |= names
            texts += [macro for name in sorted(names) for macro in self._macros.get(name, ())]
        return "\n".join(texts)

    def code_of(self, node: Node) -> list[str]:
        """Equal for two states of a node if neither it nor one of its macros was edited."""
        return [" ".join(text.split()) for _, text in self._texts_reached(node)]

    def asks_for_columns(self, node: Node) -> bool:
        """Or whether a table exists. Its SQL then depends on what is built where it is compiled."""
        return self._says(node, _LISTS_COLUMNS) or self.looks_for_tables(node)

    def words_beside_lists(self, node: Node) -> set[str] | None:
        """The names that someone may have typed, or None if no macro lists a table's columns."""
        if not self._says(node, _LISTS_COLUMNS):
            return None
        code, *macros = (text for _, text in self._texts_reached(node))
        return set(re.findall(r"\w+", code.lower())).union(*map(_words_written_by, macros))

    def unions_relations(self, node: Node) -> bool:
        """That macro of dbt_utils lists the columns of each table that it reads."""
        return self._says(node, _UNIONS)

    def looks_for_tables(self, node: Node) -> bool:
        return self._says(node, _LOOKS_FOR_TABLES)

    def reads_data(self, node: Node) -> bool:
        return self._says(node, _READS_DATA) or self._says(node, _QUERIES)

    def varies(self, node: Node, in_another_database: bool) -> bool:
        """Whether the same files, vars and columns may give other SQL on another target or run."""
        return (
            self.reads_data(node)
            or self._says(node, _OF_A_RUN)
            or (in_another_database and self._says(node, _DATABASE))
            or self._asks_for_command(node)
        )

    def is_shaped_by_the_run(self, node: Node) -> bool:
        """Whether more than values may differ: `dbt compile` takes a branch, or a spine grows."""
        return self._asks_for_command(node) or self._says(node, _SPINE)

    def _asks_for_command(self, node: Node) -> bool:
        own = (node.package, self._manifest.project_name)
        # dbt_utils asks for the command only to choose between an error and a placeholder.
        texts = (text for package, text in self._texts_reached(node) if package in own)
        return any(_has(text, _COMMAND) for text in texts)

    def vars_read(self, node: Node) -> set[str]:
        """A name that is worked out is the empty one."""
        texts = (_jinja_in(text) for _, text in self._texts_reached(node))
        return {name for text in texts for name in _VAR.findall(text)}

    def _says(self, node: Node, pattern: re.Pattern[str]) -> bool:
        return any(_has(text, pattern) for _, text in self._texts_reached(node))

    def _texts_reached(self, node: Node) -> list[tuple[str, str]]:
        """Each with its package. Unlike `source_of`, it takes no namesake from other packages."""
        if node.unique_id not in self._reached:
            code = str(node.raw.get("raw_code") or node.raw.get("raw_sql") or "")
            found = self._reached[node.unique_id] = [(node.package, code)]
            for package, text in found:
                for call in _calls_in(text):
                    found += [m for m in self._called(*call, package) if m not in found]
        return self._reached[node.unique_id]

    def _called(self, holder: str, name: str, caller: str) -> Iterator[tuple[str, str]]:
        manifest = self._manifest
        by_name, dbts = manifest.macros_by_name, ("dbt", f"dbt_{manifest.adapter}")
        if holder and holder not in manifest.macro_packages:
            return
        own = (holder,) if holder else (caller, manifest.project_name or caller)
        found = [(p, m) for p, m in by_name.get(name, {}).items() if p in own]
        for prefix in ("default", *_PARENT_ADAPTERS.get(manifest.adapter, ()), manifest.adapter):
            found += by_name.get(f"{prefix}__{name}", {}).items()
        yield from sorted((p, str(m["macro_sql"])) for p, m in found if p not in (*dbts, PACKAGE))

    def two_sided(self) -> Iterator[Node]:
        """The models whose SQL for a first build may differ from that for later ones."""
        for node in self._manifest.users_nodes("model"):
            is_always_rebuilt = node.config.get("full_refresh") is True
            if node.has_sql and node.materialization == "incremental" and not is_always_rebuilt:
                called = " ".join((node.raw.get("depends_on") or {}).get("macros") or ())
                if _ASKS_WHICH_BUILD.search(f"{called} {_jinja_in(self.source_of(node))}"):
                    yield node

    def is_same_but_for_the_run(self, node: Node, old: str, new: str, settings: object) -> bool:
        """Whether they differ only in values that nobody typed, such as the day or a watermark."""
        if old == new:
            return True
        was, now = _LITERAL.split(old), _LITERAL.split(new)
        if was[::2] != now[::2]:
            return False
        changed = [each for a, b in zip(was, now, strict=True) if a != b for each in (a, b)]
        source = self.source_of(node)
        typed, jinja = f"{source} {settings}", _jinja_in(source)
        if any(re.search(rf"(?<!\w){re.escape(_bare(each))}(?!\w)", typed) for each in changed):
            return False
        is_dated = _MAY_READ_CLOCK.search(jinja) and all(map(_DATE.match, changed))
        return bool(is_dated or _READS_DATA.search(jinja))

    @cached_property
    def _macros(self) -> dict[str, list[str]]:
        """By the name that calls them, which for `duckdb__x` may be `x`."""
        found: dict[str, list[str]] = {}
        for unique_id, macro in sorted(self._manifest.macros.items()):
            if macro.get("package_name") not in ("dbt", f"dbt_{self._manifest.adapter}"):
                name = unique_id.rpartition(".")[2]
                for each in {name, name.partition("__")[2] or name}:
                    found.setdefault(each, []).append(str(macro.get("macro_sql") or ""))
        return found


@lru_cache(maxsize=4096)
def _calls_in(text: str) -> list[tuple[str, str]]:
    """The package, if one is named, and the macro. `adapter.dispatch('x')` calls `x`."""
    found = _QUALIFIED_CALL.findall(_jinja_in(text))
    return sorted({("", sent) if sent else (holder, name) for holder, name, sent in found})


@lru_cache(maxsize=16384)
def _has(text: str, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.search(_jinja_in(text)))


@lru_cache(maxsize=4096)
def _words_written_by(macro: str) -> frozenset[str]:
    sql = _SQL_COMMENT.sub(" ", _JINJA.sub(" ", macro))
    strings = (names for _, names in _NAMES.findall(_jinja_in(macro)))
    return frozenset(re.findall(r"\w+", " ".join((sql, *strings)).lower()))


def _jinja_in(text: str) -> str:
    return " ".join(_JINJA.findall(text))


def _bare(literal: str) -> str:
    return literal.strip("'")
