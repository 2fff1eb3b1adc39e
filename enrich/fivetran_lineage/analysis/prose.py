"""Adds a language model's summary to an answer, if one is set up."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.io.environment import read_variable
from fivetran_lineage.io.errors import InputError

if TYPE_CHECKING:
    from fivetran_lineage.workspace.workspace import Workspace

Warn = Callable[[str], None]
_MOST_ITEMS, _LONGEST_TEXT = 25, 4_000


def has_llm() -> bool:
    """If so, the warehouse must be opened for writing, since each prompt is logged."""
    return bool(read_variable("LINEAGE_MODEL"))


def summary(
    workspace: "Workspace", task: str, subject_id: str, facts: Mapping[str, object], warn: Warn
) -> str | None:
    """Grounded, logged and kept like a draft. No steward reads it, so a flagged one is dropped."""
    if not has_llm():
        return None
    from fivetran_lineage.llm.endpoint import chosen_llm
    from fivetran_lineage.llm.questions import Batch, Question
    from fivetran_lineage.llm.replies import Questionnaire, draft_with_llm

    llm = chosen_llm(workspace.settings.llm, workspace.project.directory)
    # Headings hold names, and so does a SQL file that the graph does not know.
    if not llm.endpoint or llm.settings.hide_names:
        return None
    prompt, facts = llm.prompts["answer"], {key: _brief(value) for key, value in facts.items()}
    input_hash = digest(llm.endpoint.model, prompt.text, task, json.dumps(facts))
    batch = Batch(prompt, {"task": task}, [Question("summary", facts, input_hash, subject_id)])
    asked = Questionnaire([batch], {task: input_hash})
    try:
        store = workspace.store
    except InputError as error:  # A pull request's target need not have one.
        warn(
            "The LLM's summary was left out, because each prompt must be logged in the store, "
            f"which cannot be opened. {error}"
        )
        return None
    outcome = draft_with_llm(store, llm, llm.endpoint, asked, lambda *_: None)
    reply = outcome.replies[task]
    if problem := outcome.error or reply.flag or reply.problem:
        warn(f"The LLM's summary was left out: {problem.rstrip('.')}.")
        return None
    return reply.text


def _brief(value: object) -> object:
    """As JSON, and short enough for a prompt however large the answer is."""
    if isinstance(value, dict):
        return {str(key): _brief(each) for key, each in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str):
        more = [f"{len(value) - _MOST_ITEMS} more"] if len(value) > _MOST_ITEMS else []
        return [*map(_brief, value[:_MOST_ITEMS]), *more]
    return value if isinstance(value, bool | int | float | None) else str(value)[:_LONGEST_TEXT]
