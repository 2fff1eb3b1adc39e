"""Puts what is wanted of the language model into batches, with the widest reach first."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fivetran_lineage.analysis.texts.facts import FactFinder
from fivetran_lineage.analysis.texts.subjects import Subject, TextKind
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.llm.prompts import Prompt
from fivetran_lineage.llm.questions import Batch, Facts, Question
from fivetran_lineage.llm.replies import Questionnaire
from fivetran_lineage.pii.classes import VERDICTS
from fivetran_lineage.store.history import History

_TABLE_KEYS: dict[str, str] = {
    TextKind.TABLE: "the-table",
    TextKind.LOGIC: "its-logic",
    TextKind.STORY: "its-story",
}
#: Anthropic's schemas take no other keys, but for dots and hyphens.
_PLAIN_KEY = re.compile("[A-Za-z0-9_]{1,64}")
_EXAMPLES_OF_EACH = 3
_EXAMPLE_CHARACTERS = 400


class TextRequest(NamedTuple):
    """A text to ask for, with what the graph cannot tell about it."""

    subject: Subject
    extra_facts: Facts
    choices: tuple[str, ...] = ()


def task_of(kind: str) -> str:
    """The name of the prompt for a kind of text."""
    return "describe" if kind in _TABLE_KEYS or kind == TextKind.COLUMN else kind


def plan_batches(
    model: str,
    prompts: Mapping[str, Prompt],
    finder: FactFinder,
    history: History,
    worded: History,
    requests: Sequence[TextRequest],
) -> Questionnaire[Subject]:
    """`worded` has the decisions in which a steward gave words of their own."""
    hashes: dict[Subject, str] = {}
    planned: set[str] = set()
    examples = _examples(worded)

    def batches_of(table_id: str, of_table: list[TextRequest]) -> Iterator[Batch]:
        neighbours = [column.name for column in finder.index.columns_of(table_id)]
        for task, members in grouped(of_table, lambda w: task_of(w.subject.kind)).items():
            context = _context(finder, table_id, task)
            batch = Batch(prompts[task], context, [], examples.get(task, ()), neighbours)
            batch_hash = digest(model, batch.prompt.text, json.dumps(context))
            for subject, extra_facts, choices in members:
                key, facts = _item(finder, subject)
                besides = extra_facts | _rejected(history, subject)
                facts |= besides
                if subject.kind == TextKind.COLUMN and (meaning := finder.meaning(subject[0])):
                    # Twins share a question, and so its reply, in any batch and in any run.
                    input_hash = digest(model, batch.prompt.text, json.dumps([meaning, besides]))
                else:
                    asked = (finder.index.first_id(subject.subject_id), *subject[1:])
                    input_hash = digest(batch_hash, *asked, json.dumps(facts))
                hashes[subject] = input_hash
                if input_hash not in planned:
                    planned.add(input_hash)
                    batch.questions.append(Question(key, facts, input_hash, subject[0], choices))
            yield batch

    by_table = grouped(
        requests, lambda request: finder.index.table_id_of(request.subject.subject_id)
    )
    return Questionnaire([b for table in by_table.items() for b in batches_of(*table)], hashes)


def _context(finder: FactFinder, table_id: str, task: str) -> Facts:
    if task == "describe":
        return finder.table(table_id).as_json()
    # The table's SQL would only distract from the other tasks.
    name: Facts = {"table": finder.index.graph.tables[table_id].name}
    return name | {"classes": VERDICTS} if task == TextKind.PII_CLASS else name


def _item(finder: FactFinder, subject: Subject) -> tuple[str, Facts]:
    id = subject.subject_id
    if subject.kind == TextKind.STORY:
        return _TABLE_KEYS[subject.kind], finder.story(id).as_json()
    if subject.kind in _TABLE_KEYS:
        columns = [column.name for column in finder.index.columns_of(id)]
        return _TABLE_KEYS[subject.kind], {"columns": columns[:60]}
    facts = finder.pii(id) if subject.kind == TextKind.PII_NARRATIVE else finder.column(id)
    # An id is quoted if only its case tells a name from another.
    plain = _PLAIN_KEY.fullmatch(facts.column) and not id.endswith('"')
    return facts.column if plain else digest(id), facts.as_json()


def _rejected(history: History, subject: Subject) -> Facts:
    rejections = history.rejections(subject.subject_id, subject.kind)
    texts = [{"text": text, "reason": reason} for text, reason in rejections.items()]
    return {"rejected": texts} if texts else {}


def _examples(history: History) -> dict[str, list[Facts]]:
    """For each task that writes prose, the latest edits and the latest reasoned rejections."""
    found: dict[tuple[str, str], list[Facts]] = {}
    for draft, review in history.decisions():
        verdict, words = (
            ("corrected_to", review.edited_text)
            if review.decision == "approve"
            else ("rejected_because", review.note)
        )
        if words and task_of(draft.kind) in ("describe", TextKind.PII_NARRATIVE):
            found.setdefault((task_of(draft.kind), verdict), []).append(
                {"draft": draft.text[:_EXAMPLE_CHARACTERS], verdict: words[:_EXAMPLE_CHARACTERS]}
            )
    examples: dict[str, list[Facts]] = {}
    for (task, _), each in found.items():
        examples.setdefault(task, []).extend(each[-_EXAMPLES_OF_EACH:])
    return examples
