"""The views and explores that each model ends up with, after `extends` and refinements."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

from fivetran_lineage.graph.index import grouped
from fivetran_lineage.integrations.readers.ingest.inputs import on_its_own
from fivetran_lineage.integrations.readers.looker.project import File, Project, Scope
from fivetran_lineage.integrations.readers.looker.syntax import Block, overlaid

_USUAL_TIMEFRAMES = ("raw", "time", "date", "week", "month", "quarter", "year")
#: A group that lists no timeframes has these too. They become fields once they are used.
_OTHER_TIMEFRAMES = (
    *("time_of_day", "hour", "hour_of_day", "minute", "second", "millisecond", "microsecond"),
    *("day_of_week", "day_of_week_index", "day_of_month", "day_of_year", "week_of_year"),
    *("month_num", "month_name", "quarter_of_year", "fiscal_month_num", "fiscal_quarter"),
    *("fiscal_quarter_of_year", "fiscal_year"),
    *(f"hour{n}" for n in (2, 3, 4, 6, 8, 12)),
    *(f"minute{n}" for n in (2, 3, 4, 5, 6, 10, 12, 15, 20, 30)),
)
_INTERVALS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")


class Field(NamedTuple):
    name: str
    #: The key that declares it, such as `measure`, and the name there.
    kind: str
    declared: str
    block: Block
    timeframe: str | None = None
    is_listed: bool = True


class Layers(NamedTuple):
    """The blocks that make one view or explore, the lowest first."""

    parts: tuple[tuple[File, Block], ...]
    #: What it extends or refines, and no file defines.
    missing: tuple[str, ...]
    #: The names of all that it extends.
    parents: tuple[str, ...]
    is_abstract: bool

    def merged(self) -> Block:
        return reduce(overlaid, (block for _, block in self.parts))


@dataclass(eq=False)
class View:
    name: str
    layers: Layers
    #: The models in which the name means this.
    scopes: list[Scope] = field(default_factory=list)
    #: Each explore that has it, with its alias there.
    joined: list[tuple["Explore", str]] = field(default_factory=list)
    #: Its name, after its model's if other models mean another view by it.
    label: str = ""

    @cached_property
    def block(self) -> Block:
        return self.layers.merged()

    @cached_property
    def fields(self) -> dict[str, Field]:
        """Also by each `alias`."""
        found = {each.name: each for each in self._declared()}
        for each in list(found.values()):
            for alias in each.block.get("alias", ()):
                found.setdefault(each.name.replace(each.declared, alias, 1), each)
        return found

    @property
    def keys(self) -> list[str]:
        dimensions = self.block.get("dimension", {})
        return [name for name, block in dimensions.items() if block.get("primary_key") == "yes"]

    def _declared(self) -> Iterator[Field]:
        for name, block in self.block.get("dimension_group", {}).items():
            if block.get("type") == "duration" or "sql_start" in block:
                for each in block.get("intervals") or _INTERVALS:
                    yield Field(f"{each}s_{name}", "dimension_group", name, block, each)
                continue
            listed = block.get("timeframes") or _USUAL_TIMEFRAMES
            for each in (*listed, *(() if block.get("timeframes") else _OTHER_TIMEFRAMES)):
                yield Field(f"{name}_{each}", "dimension_group", name, block, each, each in listed)
        for kind in ("dimension", "measure", "filter", "parameter"):
            for name, block in self.block.get(kind, {}).items():
                yield Field(name, kind, name, block)


@dataclass(eq=False)
class Explore:
    name: str
    scope: Scope
    layers: Layers
    block: Block
    #: The alias of the view that it starts from.
    base: str
    #: By alias. None is a view that no file defines.
    views: dict[str, View | None] = field(default_factory=dict)

    @property
    def joins(self) -> Block:
        joins: Block = self.block.get("join", {})
        return joins

    def split(self, name: str, alias: str | None = None) -> tuple[str, str]:
        """The alias and the field that a name means, within the join of `alias`."""
        given, _, own = name.strip().rpartition(".")
        near = self.views.get(alias or "")
        return given or (alias if alias and near and own in near.fields else self.base), own

    def listed(self, names: Iterable[str], alias: str, sets: tuple[str, ...] = ()) -> list[str]:
        """The fields, as `alias.field`, of a list that the view or the join of `alias` has."""
        kept, dropped = list[str](), list[str]()
        for name in names:
            owner, _, own = name.strip("-*").rpartition(".")
            near = self.views.get(alias)
            if not owner or (near and owner == near.name and owner not in self.views):
                owner = alias
            found = self._in_set(owner, own, sets) if name.endswith("*") else [f"{owner}.{own}"]
            (dropped if name.startswith("-") else kept).extend(found)
        left_out = {name for each in dropped for name in (each, *self._in_group(each))}
        fields = (name for each in kept for name in self._in_group(each) or [each])
        return [name for name in dict.fromkeys(fields) if name not in left_out]

    def offers(self, name: str) -> bool:
        """Whether it has the field, and no `fields` of the explore or the join leaves it out."""
        alias, own = self.split(name)
        view = self.views.get(alias)
        limits = (self._limits.get(each) for each in ("", alias))
        is_allowed = all(limit is None or f"{alias}.{own}" in limit for limit in limits)
        return bool(view and own in view.fields and is_allowed)

    @cached_property
    def _limits(self) -> dict[str, set[str]]:
        limits: dict[str, set[str]] = {}
        for alias, block in ({"": self.block} | self.joins).items():
            names = block.get("fields", ["ALL_FIELDS*"])
            if names and all(name.startswith("-") for name in names):
                names = ["ALL_FIELDS*", *names]
            if names != ["ALL_FIELDS*"]:
                found = set(self.listed(names, alias or self.base))
                # A set that no file defines may hold any field.
                limits |= {} if any("*" in name for name in found) else {alias: found}
        return limits

    def _in_set(self, alias: str, name: str, sets: tuple[str, ...]) -> list[str]:
        view, full = self.views.get(alias), f"{alias}.{name}"
        if view and name in view.block.get("set", {}) and full not in sets:
            return self.listed(view.block["set"][name].get("fields", ()), alias, (*sets, full))
        whole = [each for each in self.views if name in ("ALL_FIELDS", each)]
        fields = [f"{a}.{own}" for a in whole if (v := self.views[a]) for own in v.fields]
        return fields or [f"{full}*"]

    def _in_group(self, name: str) -> list[str]:
        alias, own = self.split(name)
        view = self.views.get(alias)
        if not view or own in view.fields or own not in view.block.get("dimension_group", {}):
            return []
        return [f"{alias}.{each.name}" for each in view.fields.values() if each.declared == own]


_Blocks = dict[str, list[tuple[File, Block]]]


class Definitions:
    def __init__(self, project: Project, scopes: list[Scope]) -> None:
        self.project, self.scopes = project, scopes
        self._blocks = {
            (scope, kind): _blocks(scope.files, kind)
            for scope in scopes
            for kind in ("view", "explore")
        }
        everywhere = list(dict.fromkeys(file for scope in scopes for file in scope.files))
        self._anywhere = {kind: _blocks(everywhere, kind) for kind in ("view", "explore")}
        self._variants: dict[tuple[object, ...], View] = {}
        self._views: dict[tuple[Scope, str], View | None] = {}
        self.explores: dict[tuple[Scope, str], Explore] = {}
        for scope in scopes:
            for name, parts in self._blocks[scope, "view"].items():
                with on_its_own(project.flows, parts[-1][0].path):
                    self._add_view(scope, name.lstrip("+"))
        self._namesakes = grouped(self._variants.values(), lambda view: view.name)
        for name, views in self._namesakes.items():
            in_models = [view for view in views if view.scopes[0].is_model]
            for view in views:
                is_only = [view] == (in_models or views)
                view.label = name if is_only else f"{view.scopes[0].name}.{name}"
        for scope in scopes:
            for name, parts in self._blocks[scope, "explore"].items():
                with on_its_own(project.flows, parts[-1][0].path):
                    self._add_explore(scope, name.lstrip("+"))
        self._explores_named = grouped(self.explores.values(), lambda explore: explore.name)

    def own_views(self) -> list[View]:
        """An imported view counts only once something uses it."""
        return [
            view
            for view in self._variants.values()
            if not view.layers.is_abstract
            and any(file.project is self.project for file, _ in view.layers.parts)
        ]

    def view(self, scope: Scope, name: str) -> View | None:
        """A file outside every model may mean the project's only view of that name."""
        if (found := self._views.get((scope, name))) or scope.is_model:
            return found
        namesakes = self._namesakes.get(name, [])
        return namesakes[0] if len(namesakes) == 1 else None

    def views_for(self, view: View, name: str) -> list[View]:
        return [*dict.fromkeys(filter(None, (self.view(scope, name) for scope in view.scopes)))]

    def meant_by(self, view: View, alias: str) -> list[View]:
        """The views that `${alias.field}` means in a view, in any explore that has them both."""
        if alias in ("", view.name):
            return [view]
        joined = [explore.views[alias] for explore, _ in view.joined if alias in explore.views]
        return [*dict.fromkeys(filter(None, joined))] if joined else self.views_for(view, alias)

    def explores_named(self, name: str, models: list[str]) -> list[Explore]:
        """Those of these models or, if no model is given, the only one."""
        namesakes = self._explores_named.get(name, [])
        if models:
            return [each for each in namesakes if each.scope.name in models]
        return namesakes if len(namesakes) == 1 else []

    def _add_view(self, scope: Scope, name: str) -> None:
        if (scope, name) not in self._views:
            layers = self._layers(scope, "view", name)
            key = (name, *(id(block) for _, block in layers.parts))
            view = self._views[scope, name] = self._variants.setdefault(key, View(name, layers))
            view.scopes.append(scope)

    def _add_explore(self, scope: Scope, name: str) -> None:
        layers = self._layers(scope, "explore", name)
        if layers.is_abstract or (scope, name) in self.explores:
            return
        block = layers.merged()
        own = name if "from" in block else self._first_view(scope, name, *layers.parents)
        explore = Explore(name, scope, layers, block, block.get("view_name", own))
        for alias, join in ({explore.base: block} | explore.joins).items():
            view = self.view(scope, join.get("from", alias))
            if view and "sql_table_name" in join:
                table = (layers.parts[-1][0], {"sql_table_name": join["sql_table_name"]})
                moved = view.layers._replace(parts=(*view.layers.parts, table))
                view = View(view.name, moved, [scope], label=f"{scope.name}.{name}.{alias}")
            explore.views[alias] = view
            if view:
                view.joined.append((explore, alias))
        self.explores[scope, name] = explore

    def _first_view(self, scope: Scope, *names: str) -> str:
        return next((name for name in names if self.view(scope, name)), names[0])

    def _layers(self, scope: Scope, kind: str, name: str, below: tuple[str, ...] = ()) -> Layers:
        """What it extends, in the order listed, then itself, and then its refinements."""
        blocks = self._blocks[scope, kind]
        base = blocks.get(name, [])[-1:]
        if not base and not scope.is_model and len(self._anywhere[kind].get(name, ())) == 1:
            base = self._anywhere[kind][name]
        own = [*base, *blocks.get(f"+{name}", ())]
        names = [str(each) for _, block in own for each in block.get("extends", ())]
        path = (*below, name)
        parents = [self._layers(scope, kind, each, path) for each in names if each not in path]
        return Layers(
            (*(part for parent in parents for part in parent.parts), *own),
            (*(() if base else (name,)), *(each for p in parents for each in p.missing)),
            (*names, *(each for parent in parents for each in parent.parents)),
            any(block.get("extension") == "required" for _, block in own),
        )


def _blocks(files: list[File], kind: str) -> _Blocks:
    found: _Blocks = {}
    for file in files:
        with on_its_own(file.project.flows, file.path):
            for name, block in file.content.get(kind, ()):
                found.setdefault(name, []).append((file, block))
    return found
