"""Adds a language model's summary to an answer, if one is set up."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from fivetran_lineage.io.environment import read_variable

if TYPE_CHECKING:
    from fivetran_lineage.workspace.workspace import Workspace

Warn = Callable[[str], None]


def has_llm() -> bool:
    """If so, the warehouse must be opened for writing, since each prompt is logged."""
    return bool(read_variable("LINEAGE_MODEL"))


def summary(
    workspace: "Workspace", task: str, subject_id: str, facts: Mapping[str, object], warn: Warn
) -> str | None:
    if not has_llm():
        return None
    from fivetran_lineage.analysis.narration import narrate
    from fivetran_lineage.pipeline.describe.job import chosen_llm

    return narrate(workspace.store, chosen_llm(workspace), task, subject_id, dict(facts), warn)
