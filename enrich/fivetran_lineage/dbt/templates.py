"""What a model's Jinja, and that of the macros it calls, says about the SQL it compiles to."""

import re
from collections.abc import Iterator
from functools import cached_property

from fivetran_lineage.dbt.manifest import Manifest, Node

_JINJA = re.compile(r"{#.*?#}|({{.*?}}|{%.*?%})", re.DOTALL)
_CALL = re.compile(r"(\w+)\s*\(")
_ASKS_WHICH_BUILD = re.compile(r"\b(is_incremental|should_full_refresh|FULL_REFRESH)\b")
_READS_DATA = re.compile(r"\b(run_query|load_result|adapter\.execute|invocation_id)\b")
_MAY_READ_CLOCK = re.compile(r"\b(run_started_at|modules|var|env_var)\b")
_LITERAL = re.compile(r"('(?:[^']|'')*'|\b\d+(?:\.\d+)?\b)")
_DATE = re.compile(r"'?(19|20)\d\d[-/]?[01]\d[-/]?[0-3]\d")


class Templates:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest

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


def _jinja_in(text: str) -> str:
    return " ".join(_JINJA.findall(text))


def _bare(literal: str) -> str:
    return literal.strip("'")
