"""Gaps under names that hold on every target, and the file of those that are accepted."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import yaml

from fivetran_lineage.graph.ids import id_part, split_name
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Status
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_our_yaml, write_text

FILE_NAME = "lineage_gaps.yml"
_HEADER = "# The gaps that `no_new_gaps` accepts. `lineage check --accept-gaps` writes this file.\n"


class OpenGap(NamedTuple):
    key: str
    subject_id: str
    reason: str


def open_gaps(index: Index) -> list[OpenGap]:
    """One for each subject. A table of which nothing is traced is one gap, and not one a column."""
    subjects = {gap.subject_id for gap in index.graph.gaps}
    untraced = {
        id
        for id in subjects & index.graph.tables.keys()
        if (columns := index.columns_of(id)) and all(c.status != Status.TRACED for c in columns)
    }
    gaps = []
    for id in sorted(subjects):
        column = index.graph.columns.get(id)
        if not column:
            key = _table_key(index, id) + (".*" if id in untraced else "")
        elif column.table_id not in untraced:
            key = f"{_table_key(index, column.table_id)}.{id_part(column.name)}"
        else:
            continue
        gaps.append(OpenGap(key, id, "; ".join(gap.reason for gap in index.gaps_of(id))))
    return gaps


def _table_key(index: Index, id: str) -> str:
    table = index.graph.tables.get(id)
    return table.node_id if table and table.node_id else ".".join(split_name(id)[-2:])


def read_accepted(project_dir: Path) -> set[str]:
    path = project_dir / FILE_NAME
    content = read_our_yaml(path) if path.exists() else {}
    keys = content.get("gaps") or []
    is_list_of_names = isinstance(keys, list) and all(isinstance(key, str) for key in keys)
    if content.keys() - {"gaps"} or not is_list_of_names:
        raise InputError(
            f"{path} must hold `gaps:` and a list of names. "
            "Delete it, and run `lineage check --accept-gaps`."
        )
    return set(keys)


def write_accepted(project_dir: Path, gaps: Iterable[OpenGap]) -> None:
    content = {"gaps": sorted({gap.key for gap in gaps})}
    write_text(project_dir / FILE_NAME, _HEADER + yaml.safe_dump(content, allow_unicode=True))
