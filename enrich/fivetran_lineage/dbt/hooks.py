"""Gathers the SQL that runs around a model's own: its header, its hooks and its functions."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property

from fivetran_lineage.dbt.manifest import PACKAGE, Manifest, Node, quoted, unquoted
from fivetran_lineage.dbt.requests import RUN_TIME, WRITES, Hook, Hooks
from fivetran_lineage.graph.fingerprint import digest, without_layout
from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.sql.schema import Routine
from fivetran_lineage.sql.secrets.scrubber import PROJECT, may_make_secrets

#: A hook with none of these, such as a grant, changes no lineage.
_MATTERS = re.compile(
    rf"""{WRITES.pattern}|\bdelete\s+from\b|\btruncate\s|(^|;)\s*(set|use|declare)\s
    |\bdrop\s+(column|table|view)\b|\badd\s+column\b""",
    WRITES.flags,
)
_COMMENT = re.compile(r"('(?:[^']|'')*')|--[^\n]*|/\*.*?\*/|\{#.*?#\}", re.DOTALL)
_DEFINITION = re.compile(
    r"""\bcreate\s+(?:or\s+replace\s+)?(?:\w+\s+){0,2}?(?:function|macro)\s+(?:if\s+not\s+exists\s+)?
    (?:[^\s(]*\.)?["`]?(\w+)""",
    re.IGNORECASE | re.VERBOSE,
)
_PREPARES = re.compile(
    r"(^|;)\s*(set|declare|create\s+(or\s+replace\s+)?(\w+\s+){0,2}(table|view))\s", re.IGNORECASE
)
_CHANGES_ROWS_OF = re.compile(
    r"""\b(?:delete\s+from|(?:insert(?:\s+or\s+\w+)?|merge)\s+into|truncate(?:\s+table)?)\s+
    ((?:"[^"]*"|[^\s(;])+)""",
    re.IGNORECASE | re.VERBOSE,
)
_EDITS = r"(update|into|merge|delete\s+from|truncate|table|exists|only|swap\s+with)"
_TEMPORARY = re.compile(r"\btemp(orary)?\s+(function|macro)\b", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_POINTER_ALIAS = "generate_latest_version_pointer_alias"


class ProjectHooks:
    def __init__(self, manifest: Manifest, relations: Mapping[str, Relation]) -> None:
        self._manifest, self._relations = manifest, relations
        self._rendered: dict[tuple[str, str], tuple[Hook, ...]] = {}
        self._sources: dict[str, str] = {}

    def of(self, node: Node, sql: str) -> Hooks | None:
        before = after = tuple[Hook, ...]()
        if node.kind == "operation":
            after = self._of_project(node)
        elif node.kind != "test" and not node.is_ephemeral:
            before, after = self._before(node), (*self._hooks(node, "post"), *self._pointer(node))
        before, after = (tuple(self._scrubbed(node, h) for h in each) for each in (before, after))
        routines, definitions = self._called(" ".join((sql, *(h.sql for h in (*before, *after)))))
        if not (before or after or routines or definitions):
            return None
        path = tuple(unquoted(p) for p in (node.database, node.schema, node.identifier) if p)
        return Hooks(path, before, after, routines, definitions)

    def build_hash(self, node: Node) -> str:
        """Of what shapes a model besides its query. A hook that only keeps a log does not."""
        key = node.config.get("unique_key") or ()
        texts = sorted(map(str, key if isinstance(key, list | tuple) else [key]))
        if hooks := self.of(node, node.sql or ""):
            for hook in (*hooks.before, *hooks.after):
                sql = _without_comments(hook.sql)
                names = {name.rpartition(".")[2] for name in _CHANGES_ROWS_OF.findall(sql)}
                is_own = hooks.table[-1].lower() in {name.strip('"`').lower() for name in names}
                if is_own or (hook in hooks.before and _PREPARES.search(sql)):
                    texts.append(sql)
            texts += [hook.sql for hook in hooks.definitions]
            texts += [routine.body or "" for routine in hooks.routines]
        return digest(*(without_layout(_without_comments(text)) for text in texts))

    def may_edit_own_table(self, node: Node) -> bool:
        """Whether a post-hook may leave other values or rows than its SQL gives."""
        name = re.escape(unquoted(node.identifier))
        edit = rf"\b{_EDITS}\s+\S*?(?<!\w){name}(?!\w)"
        return any(
            not hook.is_rendered or re.search(edit, _without_comments(hook.sql), re.IGNORECASE)
            for hook in self._hooks(node, "post")
        )

    def telling(self, nodes: Iterable[Node]) -> Iterator[tuple[str, str]]:
        """For the scrubber, with its owner: each hook that can make a secret of other SQL."""
        tells = cache(lambda text: may_make_secrets(self._with_macros(text)))
        for node in nodes:
            if header := node.config.get("sql_header"):
                yield node.unique_id, str(header)
            if node.kind == "operation" and tells(_raw_code(node)):
                yield from ((PROJECT, hook.sql) for hook in self._of_project(node))
            elif node.kind == "function" and not node.sql and tells(_raw_code(node)):
                for body in _branches(_raw_code(node), node, self._manifest) or ():
                    yield node.unique_id, f"create function {node.identifier}() as ({body}\n)"
            for when in ("pre", "post"):
                if any(map(tells, _hook_texts(node, when))):
                    yield from ((node.unique_id, hook.sql) for hook in self._hooks(node, when))

    def _scrubbed(self, node: Node, hook: Hook) -> Hook:
        if not hook.is_rendered:  # Its text is only searched for words, and never kept.
            return hook
        owner = PROJECT if node.kind == "operation" else node.unique_id
        return hook._replace(sql=self._manifest.secrets.hide(owner, hook.sql))

    def _of_project(self, node: Node) -> tuple[Hook, ...]:
        """`on-run-start` or `on-run-end`. What it gave `run_query` is not in its compiled SQL."""
        texts = dict.fromkeys(filter(None, (_raw_code(node), node.sql)))
        found = [self._render("a hook of the project", text, node) for text in texts]
        rendered = [hooks for hooks in found if hooks and hooks[0].is_rendered]
        return tuple([*rendered, *found, []][0])

    def _before(self, node: Node) -> tuple[Hook, ...]:
        # dbt renders a header when it parses the model, and runs just that.
        header = str(node.config.get("sql_header") or "")
        return (*self._hooks(node, "pre"), *([Hook("its sql_header", header)] if header else []))

    def _hooks(self, node: Node, when: str) -> tuple[Hook, ...]:
        if not (texts := _hook_texts(node, when)):
            return ()
        if (key := (node.unique_id, when)) not in self._rendered:
            label = f"a {when}-hook"
            self._rendered[key] = tuple(h for t in texts for h in self._render(label, t, node))
        return self._rendered[key]

    def _render(self, label: str, text: str, node: Node) -> list[Hook]:
        source = self._with_macros(text)
        may_come_from_a_run = "{{" in text and (
            re.search(r"var\s*\(", source) or text.lstrip().startswith("{{")
        )
        if not may_come_from_a_run and not _MATTERS.search(source):
            return []
        branches = _branches(text, node, self._manifest)
        if branches is None:
            unrendered = Hook(label, source, is_rendered=False)
            return [unrendered] if _MATTERS.search(source) else []
        found = [sql for sql in branches if _MATTERS.search(_without_comments(sql))]
        return [Hook(label, sql, len(branches) == 1) for sql in found]

    def _with_macros(self, text: str) -> str:
        """The text, and that of each macro that it may call, less dbt's own and ours."""
        if text not in self._sources:
            texts, seen = [text], set[str]()
            skipped = (PACKAGE, "dbt", f"dbt_{self._manifest.adapter}")
            for each in texts if "{" in text else ():
                for word in sorted(set(_WORD.findall(each)) - seen):
                    seen.add(word)
                    for name in (word, f"default__{word}", f"{self._manifest.adapter}__{word}"):
                        macros = self._manifest.macros_by_name.get(name, {}).items()
                        texts += [m["macro_sql"] for by, m in macros if by not in skipped]
            self._sources[text] = _without_comments("\n".join(texts))
        return self._sources[text]

    def _pointer(self, node: Node) -> Iterator[Hook]:
        """The view that dbt builds on a model's latest version, since 1.12.

        A flag can ask for it too, which the manifest does not show. The warehouse then does.
        """
        version, dialect = node.raw.get("version"), self._manifest.dialect
        if version is None or str(version) != str(node.raw.get("latest_version")):
            return
        setting = node.config.get("latest_version_pointer")
        setting = setting if isinstance(setting, dict) else {}
        alias = self._pointer_alias(node, setting.get("alias"))
        place = [unquoted(part) for part in (node.database, node.schema) if part]
        id = table_id(*place, alias)
        listed = self._relations.get(id)
        is_there = listed is not None and "view" in listed.kind.lower() and id not in self._built
        if id != node.id and (setting.get("enabled") or is_there):
            view, table = (
                ".".join(quoted(part, dialect) for part in (*place, name))
                for name in (alias, unquoted(node.identifier))
            )
            sql = f"create view {view} as select * from {table}"
            yield Hook("the view of its latest version", sql)

    def _pointer_alias(self, node: Node, given: object) -> str:
        if _POINTER_ALIAS not in self._manifest.macros_by_name:
            return str(given or node.name).strip()
        alias = "(config.get('latest_version_pointer') or {}).get('alias')"
        found = _branches(f"{{{{ {_POINTER_ALIAS}({alias}, model) }}}}", node, self._manifest)
        return found[0] if found and len(found) == 1 else RUN_TIME

    @cached_property
    def _built(self) -> set[str]:
        return {node.id for node in self._manifest.users_nodes("model", "seed", "snapshot")}

    def _called(self, sql: str) -> tuple[tuple[Routine, ...], tuple[Hook, ...]]:
        """The functions that SQL may call, those that they call among them."""
        if not self._functions:
            return (), ()
        found: dict[Routine | Hook, None] = {}
        texts = [sql]
        for text in texts:
            for name in sorted(self._functions.keys() & _WORD.findall(text.lower())):
                for each in self._functions[name]:
                    if each not in found:
                        found[each] = None
                        texts.append(each.sql if isinstance(each, Hook) else each.body or "")
        routines = tuple(each for each in found if isinstance(each, Routine))
        return routines, tuple(each for each in found if isinstance(each, Hook))

    @cached_property
    def _functions(self) -> dict[str, list[Routine | Hook]]:
        """By lower-case name: dbt's functions, and those that a hook leaves for any model."""
        manifest = self._manifest
        hooks = [
            self._scrubbed(node, hook)
            for node in manifest.users_nodes("operation")
            if _DEFINITION.search(self._with_macros(_raw_code(node)))
            for hook in self._of_project(node)
        ]
        for node in manifest.users_nodes("model", "seed", "snapshot"):
            own = (*self._before(node), *self._hooks(node, "post"))
            hooks += [self._scrubbed(node, hook) for hook in own if not _TEMPORARY.search(hook.sql)]
        by_name: dict[str, dict[str, Hook]] = {}
        for hook in hooks:
            for name in _DEFINITION.findall(hook.sql):
                by_name.setdefault(name.lower(), {}).setdefault(hook.sql, hook)
        found: dict[str, list[Routine | Hook]] = {}
        for name, definitions in by_name.items():
            first, *others = definitions.values()
            doubt = f"{name}() is defined by several hooks, or by one that cannot be rendered"
            is_sure = first.is_rendered and not others
            found[name] = [first if is_sure else Routine((name,), (), None, doubt)]
        for function in manifest.functions:
            routine = self._routine(function)
            found.setdefault(routine.path[-1].lower(), []).append(routine)
        return found

    def _routine(self, node: Node) -> Routine:
        path = tuple(unquoted(p) for p in (node.database, node.schema, node.identifier) if p)
        parameters = tuple(str(each["name"]) for each in node.raw.get("arguments") or ())
        if node.raw.get("language", "sql") != "sql":
            return Routine(path, parameters, None, f"the function {node.name} is not in SQL")
        bodies = [node.sql] if node.sql else _branches(_raw_code(node), node, self._manifest)
        if not bodies or len(bodies) > 1 or not bodies[0]:
            gap = f"the function {node.name} is not compiled: run `dbt compile`"
            return Routine(path, parameters, None, gap)
        return Routine(path, parameters, self._manifest.secrets.hide(node.unique_id, bodies[0]))


def _branches(text: str, node: Node, manifest: Manifest) -> list[str] | None:
    if "{{" not in text and "{%" not in text and "{#" not in text:
        return [text]
    # Most projects have nothing to render, and need not import Jinja.
    from fivetran_lineage.dbt.rendering import UnrenderableError, render

    try:
        return render(text, node, manifest)
    except UnrenderableError:
        return None


def _hook_texts(node: Node, when: str) -> list[str]:
    given = node.config.get(f"{when}-hook") or node.config.get(f"{when}_hook") or []
    items = given if isinstance(given, list) else [given]
    return [str(item.get("sql") if isinstance(item, dict) else item) for item in items]


def _raw_code(node: Node) -> str:
    return str(node.raw.get("raw_code") or node.raw.get("raw_sql") or "")


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or " ", text)
