"""Turns a rule's `schemas` and `exposures` into tables."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

from fivetran_lineage.graph.ids import split_name, split_outside_id
from fivetran_lineage.graph.model import CONSUMERS, Kind, Table
from fivetran_lineage.policies.context import PolicyContext
from fivetran_lineage.policies.findings import SETTINGS, Finding
from fivetran_lineage.settings.policies import Scope

_OUTSIDE = (Kind.UPSTREAM, *CONSUMERS)
_SHOWN = 10


class Covered(NamedTuple):
    #: The tables of the named schemas, or every table if the rule names nothing.
    in_schemas: list[Table]
    #: By the id of each exposure that is covered, the tables that it reads.
    exposures: dict[str, list[Table]]
    is_everything: bool
    #: Names that match nothing, and so would let the rule pass unchecked.
    faults: list[Finding]

    @property
    def tables(self) -> list[Table]:
        read = (table for tables in self.exposures.values() for table in tables)
        return sorted({*self.in_schemas, *read})


def matches(pattern: str, names: Iterable[str]) -> bool:
    """Case and quotes do not count, and `*` stands for any text."""
    parts = map(re.escape, pattern.replace('"', "").split("*"))
    compiled = re.compile(".*".join(parts), re.IGNORECASE | re.DOTALL)
    return any(compiled.fullmatch(name.replace('"', "")) for name in names)


def exposure_names(exposure: Table) -> list[str]:
    return [split_outside_id(exposure.table_id)[1], exposure.name, exposure.table_id]


def covered_by(scope: Scope, context: PolicyContext) -> Covered:
    index = context.index
    everything = sorted(t for id, t in index.graph.tables.items() if id not in context.of_others)
    # An ephemeral model is in no schema.
    stored = [
        t
        for t in everything
        if "://" not in t.table_id and t.kind not in _OUTSIDE and t.materialization != "ephemeral"
    ]
    exposures = {t: exposure_names(t) for t in everything if t.kind == Kind.EXPOSURE}
    reads = {
        exposure.table_id: [
            index.graph.tables[id]
            for id in index.inputs_of(exposure.table_id)
            if id in index.graph.tables
        ]
        for exposure in exposures
    }
    if not scope.schemas and not scope.exposures:
        return Covered(stored, reads, True, [])
    schemas = {table: _schema_names(table, context) for table in stored}
    tables, faults = _chosen("schema", scope.schemas, schemas)
    named, more_faults = _chosen("exposure", scope.exposures, exposures)
    chosen = {exposure.table_id: reads[exposure.table_id] for exposure in named}
    empty = [_reads_nothing(id) for id, read in chosen.items() if not read]
    return Covered(tables, chosen, False, faults + more_faults + empty)


def _schema_names(table: Table, context: PolicyContext) -> list[str]:
    place = split_name(table.table_id)[:-1]
    custom = context.custom_schemas.get(table.table_id)
    return [*place[-1:], ".".join(place), *([custom] if custom else [])]


def _chosen(
    noun: str, patterns: Iterable[str], names: dict[Table, list[str]]
) -> tuple[list[Table], list[Finding]]:
    known = {name for each in names.values() for name in each}
    wanted, faults = set(), []
    for pattern in patterns:
        found = {name for name in known if matches(pattern, [name])}
        wanted |= found
        if not found:
            faults.append(_matches_nothing(noun, pattern, known, names.values()))
    return [table for table, each in names.items() if not wanted.isdisjoint(each)], faults


def _matches_nothing(
    noun: str, pattern: str, known: set[str], names: Iterable[list[str]]
) -> Finding:
    nearest = get_close_matches(pattern.lower(), sorted(known), n=1)
    listed = ", ".join(sorted({each[0] for each in names})[:_SHOWN]) or "none"
    return Finding(
        SETTINGS,
        f"The rule names the {noun} `{pattern}`, which matches nothing.",
        f"Did you mean `{nearest[0]}`?" if nearest else f"Correct the name. There are: {listed}.",
        finding_id=f"{noun} {pattern}",
    )


def _reads_nothing(exposure_id: str) -> Finding:
    return Finding(
        SETTINGS,
        f"The rule names {exposure_id}, which reads no table.",
        "List what it reads under the exposure's `depends_on`.",
        exposure_id=exposure_id,
    )
