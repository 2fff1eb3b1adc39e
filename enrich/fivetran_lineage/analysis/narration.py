"""A language model's words on an answer that is complete without them."""

import json
from collections.abc import Callable, Sequence

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.llm.questions import Batch, Facts, Question
from fivetran_lineage.pipeline.describe.batching import Plan
from fivetran_lineage.pipeline.describe.llm_drafts import Llm, draft_with_llm
from fivetran_lineage.pipeline.subjects import Subject
from fivetran_lineage.store.store import Store

_MOST_ITEMS, _LONGEST_TEXT = 25, 4_000


def narrate(
    store: Store, llm: Llm, task: str, subject_id: str, facts: Facts, warn: Callable[[str], None]
) -> str | None:
    """Grounded, logged and kept like a draft. No steward reads it, so a flagged one is dropped."""
    # Headings hold names, and so does a SQL file that the graph does not know.
    if not llm.endpoint or llm.settings.hide_names:
        return None
    prompt, facts = llm.prompts["answer"], {key: _brief(value) for key, value in facts.items()}
    input_hash = digest(llm.endpoint.model, prompt.text, task, json.dumps(facts))
    batch = Batch(prompt, {"task": task}, [Question("summary", facts, input_hash, subject_id)])
    subject = Subject(subject_id, task, input_hash)
    plan = Plan(iter([batch]), {subject: input_hash}, 1)
    outcome = draft_with_llm(store, llm, llm.endpoint, plan, lambda *_: None)
    reply = outcome.replies[subject]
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
