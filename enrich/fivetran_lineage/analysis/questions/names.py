"""Finds all that a few words of a question could name. Each of the words must be accounted for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from fivetran_lineage.analysis.metadata import ProjectMetadata
from fivetran_lineage.glossary.lexicon import LAYERS
from fivetran_lineage.glossary.words import words_in
from fivetran_lineage.graph.model import Column, Kind, Table

Words = tuple[str, ...]
#: Before a name, as `lineage impact` takes it.
CONNECTION = "connection:"

_SEPARATOR = re.compile(r"://|[./]")
_ARTICLES = frozenset(["the", "our", "my", "a", "an"])
_LINKS = frozenset(["of", "in", "on", "from", "for", "within", "inside", "under", "at"])
_NAMING = _ARTICLES | {"called", "named"}
_OF_A_COLUMN = _NAMING | {"column", "col", "field", "attribute", "metric", "measure", "flag"}
_OF_A_CONNECTION = _NAMING | {"connection", "connector", "fivetran", "sync", "source", "data"}
_BUILT = ("table", "view", "dbt", "ref", "warehouse", "schema")
_LANDED = ("table", "raw", "landed", "fivetran", "warehouse", "schema")
#: What people call each kind of table.
_CALLED: dict[str, Words] = {
    Kind.MODEL: (*_BUILT, "model", "report"),
    Kind.SNAPSHOT: (*_BUILT, "model", "snapshot"),
    Kind.SEED: (*_BUILT, "seed"),
    Kind.SOURCE: (*_LANDED, "source", "dbt"),
    Kind.LANDED: (*_LANDED, "source"),
    Kind.UPSTREAM: ("table", "object", "source", "system", "database"),
    Kind.EXPOSURE: ("exposure", "dashboard", "dash", "report", "app"),
    Kind.DATASET: ("dataset", "data", "source"),
    Kind.METRIC: ("metric", "semantic", "model"),
}
_LAYER_NAMES = {"stg": "staging", "int": "intermediate", "fct": "fact", "dim": "dimension"}
_BEFORE_MARTS = ("stg", "int", "base", "src", "tmp")
#: These are often named after a table of the warehouse, which is then the one that is meant.
_NAMESAKES = (Kind.UPSTREAM, Kind.DATASET, Kind.JOB)
#: How far words are from a name: each of a plural, and a prefix that is left out, adds one.
_PART = 3


class Match(NamedTuple):
    ids: list[str]
    #: True if they are only named alike, so that none may be taken without asking.
    is_loose: bool = False


class _Fit(NamedTuple):
    distance: int
    id: str


class Names:
    def __init__(self, metadata: ProjectMetadata) -> None:
        self._index, self._graph = metadata.view.index, metadata.view.outline
        self._tables: dict[str, list[tuple[Table, str, int]]] = {}
        self._tables_with: dict[str, set[str]] = {}
        self._columns: dict[str, list[tuple[Column, str, int]]] = {}
        self._columns_with: dict[str, set[str]] = {}
        self._labels: dict[str, set[str]] = {}
        self.connections: dict[str, str] = {}
        for table in self._graph.tables.values():
            if table.kind != Kind.TEST:
                self._add_table(table)
        for column in self._graph.columns.values():
            self._add_column(column, column.name, 0)
            term = metadata.texts.get((column.column_id, "glossary_term"), column.glossary_term)
            if term:
                self._add_column(column, term, 2)

    def _add_table(self, table: Table) -> None:
        own = {table.name, (table.node_id or table.name).rpartition(".")[2]}
        if table.node_id and table.kind == Kind.MODEL:  # Its id may end in a version.
            own.add(table.node_id.split(".")[2])
        for name in own:
            for form, distance in ((name, 0), *((stem, 1) for stem in _stems(name, table))):
                self._tables.setdefault(_key(form), []).append((table, _squashed(form), distance))
            for word in _words(name):
                self._tables_with.setdefault(word, set()).add(table.table_id)
        if table.connection_name and table.kind == Kind.UPSTREAM:
            self.connections[_squashed(table.connection_name)] = table.connection_name

    def _add_column(self, column: Column, name: str, distance: int) -> None:
        for key in {_key(name), "".join(_words(name))}:  # They differ for a name in camel case.
            if key not in self._columns:
                for word in _words(name):
                    self._columns_with.setdefault(word, set()).add(key)
            self._columns.setdefault(key, []).append((column, _squashed(name), distance))

    def match(self, words: Words, prefers_tables: bool = False) -> Match | None:
        """A table, a column, a column with its table, or a connection."""
        if not words[1:] and (words[0] in self._graph.tables or words[0] in self._graph.columns):
            return Match([words[0]])
        if {words[0].lower(), words[-1].lower()} & (_LINKS | _NAMING) and not (
            _key(*words) in self._columns or _key(*words) in self._tables
        ):
            return None
        is_dotted = any(map(_SEPARATOR.search, words))
        parts = tuple(p for word in words for p in _SEPARATOR.split(word.replace('"', "")) if p)
        if not parts:
            return None
        tables = self._tables_named(parts)
        # `charge.amount` is not `charge_amount`, though a nested field has a dot in its name.
        columns = [f for f in self._columns_named(parts) if not is_dotted or f.id.endswith('"')]
        columns += self._columns_in_tables(parts, is_dotted)
        if is_dotted and any(fit.distance == 0 for fit in columns):
            # In `daily_revenue.revenue` the last part is the column, and describes no table.
            named = {table.table_id for table, _, _ in self._tables.get(_key(parts[-1]), ())}
            tables = [fit for fit in tables if fit.id in named]
        if prefers_tables and any(fit.distance < _PART for fit in tables):
            columns = []
        connection = self._connection(parts)
        if (fits := tables + columns) and not (connection and min(fits).distance >= _PART):
            return Match(self._nearest(fits, words), min(fits).distance > _PART)
        if connection:
            return Match([connection])
        alike = list(self._alike(parts))
        return Match(self._nearest(alike, words), is_loose=True) if alike else None

    def within(self, table_id: str, words: Words) -> Match | None:
        own = {column.column_id for column in self._seen_in(table_id)}
        fits = [fit for fit in self._columns_named(words) if fit.id in own]
        return Match(self._nearest(fits, words)) if fits else None

    def among(self, ids: Sequence[str], words: Words) -> list[str]:
        """Those of some choices that a reply such as "the one in staging" fits."""
        said = tuple(w for w in words if w.lower() not in _LINKS | _OF_A_COLUMN | {"one"})
        if not said:
            return []
        if (named := self.match(said)) and not named.is_loose:
            wanted = set(named.ids)
            if found := [id for id in ids if {id, self._index.table_id_of(id)} & wanted]:
                return found
        needed = set(_words(" ".join(said)))
        return [
            id
            for id in ids
            if needed and needed <= {*_words(id), *self._labels_of(self._index.table_id_of(id))}
        ]

    def namesakes(self, id: str, words: Words) -> list[str]:
        """The other tables that the words fit less well than they fit this one, or its table."""
        if any(_SEPARATOR.search(word) for word in words):
            return []
        table, runs = self._index.table_id_of(id), (words, *(t for _, t in _splits(words)))
        fits = next((f for run in runs if table in (f := {t.id for t in self._full(run)})), set())
        others = (each for each in fits - {table} if self._kind(each) not in _NAMESAKES)
        if id == table:
            return sorted(others)
        name = (self._graph.columns[id].name,)
        return sorted(i for each in others if (m := self.within(each, name)) for i in m.ids)

    def why_not(self, words: Words) -> str:
        """For words that match nothing."""
        parts = tuple(p for word in words for p in _SEPARATOR.split(word) if p) or words
        for name, place in _splits(parts):
            name = _without(name, _OF_A_COLUMN)
            if name and (fits := self._full(place)):
                table = self._nearest(fits, place)[0]
                hint = _hint(name, (column.name for column in self._seen_in(table)))
                return f"{self._index.name_of(table)} has no column '{' '.join(name)}'.{hint}"
        first = parts[-1][:1].lower() if parts[1:] and not words[1:] else parts[0][:1].lower()
        known = (
            *(found[0][0].name for key, found in self._tables.items() if key[:1] == first),
            *(found[0][0].name for key, found in self._columns.items() if key[:1] == first),
        )
        hint = _hint(words if words[1:] else parts[-1:], known)
        return f"Nothing in the graph is named '{' '.join(words)}'.{hint}"

    def _connection(self, words: Words) -> str | None:
        name = self.connections.get(_squashed(*_without(words, _OF_A_CONNECTION)))
        return name and CONNECTION + name

    def _full(self, words: Words) -> list[_Fit]:
        """The tables whose name is a run of the words, and which the other words describe."""
        return [
            _Fit(distance + (spelt != _squashed(*words[start:end])), table.table_id)
            for start in range(len(words))
            for end in range(start + 1, len(words) + 1)
            for table, spelt, distance in self._tables.get(_key(*words[start:end]), ())
            if self._describes(words[:start] + words[end:], table.table_id)
        ]

    def _tables_named(self, words: Words) -> list[_Fit]:
        if full := self._full(words):
            return full
        # "The MRR report" is a part of a name. One word of it is too little to go by.
        said = _words(" ".join(w for w in words if w.lower() not in _NAMING))
        ids = {id for word in said for id in self._tables_with.get(word, ())}
        if _LINKS.intersection(said):
            return []
        found = []
        for id in ids:
            if self._labels_of(id).issuperset(said):
                telling = set(said) - {"table", "model"}
                is_enough = len(telling) > 1 and not any("_" in word for word in words)
                found.append(_Fit(_PART + (not is_enough), id))
        return found

    def _columns_named(self, words: Words) -> list[_Fit]:
        # The word "field" or "the" may be a part of the name, too.
        runs = {words, _without(words, _OF_A_COLUMN), _without(words, _NAMING | {"column"})}
        runs.add(_without(words, _NAMING | {"field"}))
        return [
            # `dispute_id` is not `dispute_ids`.
            _Fit(distance + (spelt != _squashed(*run)) * (1 + _PART * ("_" in run[0])), column[0])
            for run in runs
            for column, spelt, distance in self._columns.get(_key(*run), ())
            if run
        ]

    def _columns_in_tables(self, words: Words, is_dotted: bool) -> Iterator[_Fit]:
        for name, place in _splits(words):
            if not (columns := self._columns_named(name)):
                continue
            tables = self._tables_named(place)
            nearest = min(tables).distance if tables else 0
            by_table: dict[str, list[_Fit]] = {}
            for fit in columns:
                by_table.setdefault(self._graph.columns[fit.id].table_id, []).append(fit)
            if nearest >= _PART or not tables:  # As in "email in Salesforce".
                tables += (_Fit(2, id) for id in by_table if self._is_place(place, id))
            for distance, table in tables:
                if is_dotted and distance > nearest:
                    distance = _PART + 1
                if self._kind(table) == Kind.EXPOSURE:
                    seen = {column.column_id for column in self._seen_in(table)}
                    held = [fit for fit in columns if fit.id in seen]
                else:
                    held = by_table.get(table, [])
                yield from (_Fit(max(distance, fit.distance), fit.id) for fit in held)

    def _alike(self, words: Words) -> Iterator[_Fit]:
        """The columns whose names have these words, and more."""
        for name, place in ((words, None), *_splits(words)):
            said = _words(" ".join(_without(name, _OF_A_COLUMN)))
            postings = sorted((self._columns_with.get(word, set()) for word in said), key=len)
            keys = set.intersection(*postings) if postings else set()
            tables = {fit.id for fit in self._full(place)} if keys and place else None
            for key in keys:
                for column, _, _ in self._columns[key]:
                    if tables is None or column.table_id in tables:
                        yield _Fit(0, column.column_id)

    def _nearest(self, fits: list[_Fit], words: Words) -> list[str]:
        least = min(fits).distance
        own = [fit for fit in fits if self._kind(fit.id) not in _NAMESAKES]
        said = " ".join(words).lower()

        def is_asked_for(id: str) -> bool:
            system = self._graph.tables[self._index.table_id_of(id)].source_system
            return bool(system) and (f" in {system} " in f"{said} " or f"{system}://" in said)

        if outside := [fit for fit in fits if fit.distance == least and is_asked_for(fit.id)]:
            own = outside
        elif not own or min(own).distance > max(least, _PART - 1):
            own = fits
        least = min(own).distance
        ids = {fit.id for fit in own if fit.distance == least}
        # `orders` is often a model, and the source that it is built from.
        tables = {self._graph.tables[self._index.table_id_of(id)] for id in ids}
        if len({table.name.lower() for table in tables}) == 1:
            ids = {id for id in ids if self._kind(id) == Kind.MODEL} or ids
        return sorted(ids)

    def _kind(self, id: str) -> str:
        return self._graph.tables[self._index.table_id_of(id)].kind

    def _seen_in(self, table_id: str) -> list[Column]:
        table, index = self._graph.tables[table_id], self._index
        is_shown = table.kind == Kind.EXPOSURE
        return index.columns_used_by(table) if is_shown else index.columns_of(table_id)

    def _describes(self, words: Words, table_id: str) -> bool:
        said = [word for word in words if word.lower() not in _NAMING | _LINKS]
        is_linked = not _LINKS.isdisjoint(word.lower() for word in words)
        if is_linked and self._own_words(table_id).intersection(_words(" ".join(said))):
            return False  # "Revenue on the revenue dashboard" is a column.
        return all(_words(w) and self._labels_of(table_id).issuperset(_words(w)) for w in said)

    def _is_place(self, words: Words, table_id: str) -> bool:
        """Whether the words name a table's layer, schema or system, and not the table."""
        said = set(_words(" ".join(words))) - _NAMING - _LINKS
        is_described = bool(said) and self._describes(words, table_id)
        return is_described and not said & self._own_words(table_id)

    def _own_words(self, table_id: str) -> set[str]:
        table = self._graph.tables[table_id]
        return set(_words(min([table.name, *_stems(table.name, table)], key=len)))

    def _labels_of(self, table_id: str) -> set[str]:
        """The words of its names and its place, and for its kind and its layer."""
        if table_id not in self._labels:
            table = self._graph.tables[table_id]
            texts = (
                table_id,
                table.name,
                table.node_id,
                table.source_system,
                table.connection_name,
            )
            labels = set(_words(" ".join(filter(None, texts))))
            if table.kind == Kind.MODEL and "source" not in _words(table.name):
                labels.discard("source")  # Fivetran's staging models are in `..._source` packages.
            labels |= {*_CALLED.get(table.kind, ("table", table.kind))}
            labels |= {name for layer, name in _LAYER_NAMES.items() if layer in labels}
            if table.kind == Kind.MODEL and labels.isdisjoint(_BEFORE_MARTS):
                labels |= {"mart", "final"}
            self._labels[table_id] = labels
        return self._labels[table_id]


def _stems(name: str, table: Table) -> set[str]:
    """`stg_shop__orders` is also `shop__orders` and `orders`."""
    if table.kind == Kind.EXPOSURE:
        return {re.sub(r"(?i)[ _](dashboard|report)$", "", name)} - {name}
    layer, _, rest = name.partition("_")
    plain = rest if layer.lower() in LAYERS else name
    return {plain, plain.rpartition("__")[2]} - {name, ""}


def _splits(words: Words) -> Iterator[tuple[Words, Words]]:
    """Each way to read the words as a column's name, and its table's."""
    for at in range(1, len(words)):
        if words[at].lower() not in _LINKS:
            yield words[at:], words[:at]
        elif words[at + 1 :]:
            yield words[:at], words[at + 1 :]
            # As in "opportunity amount in Salesforce".
            yield from ((words[k:at], words[:k] + words[at:]) for k in range(1, at))


def _without(words: Words, around: frozenset[str]) -> Words:
    kept = [at for at, word in enumerate(words) if word.lower() not in around]
    return words[kept[0] : kept[-1] + 1] if kept else ()


@lru_cache(maxsize=1 << 17)
def _words(text: str) -> Words:
    return tuple(words_in(text))


def _key(*names: str) -> str:
    """The same for a singular and a plural, with spaces or with underscores."""
    return "".join(word for name in names for word in _words(name.lower()))


def _squashed(*names: str) -> str:
    return re.sub(r"[\W_]+", "", "".join(names).casefold())


def _hint(words: Words, names: Iterable[str]) -> str:
    nearest = get_close_matches("_".join(words).lower(), set(names), n=3, cutoff=0.8)
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""
