"""Gets drafts from the language model, and never pays for the same question twice."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.model import Graph, Kind
from fivetran_lineage.llm.budget import Budget
from fivetran_lineage.llm.endpoint import Endpoint
from fivetran_lineage.llm.grounding import Grounding
from fivetran_lineage.llm.hiding import Names
from fivetran_lineage.llm.prompts import Prompt
from fivetran_lineage.llm.questions import NOT_ASKED, Batch
from fivetran_lineage.pipeline.describe.batching import Plan
from fivetran_lineage.pipeline.subjects import Subject
from fivetran_lineage.settings.llm import LlmSettings
from fivetran_lineage.store.audit_log import record
from fivetran_lineage.store.store import Store, now

if TYPE_CHECKING:
    from fivetran_lineage.llm.batches import Asker, Result

#: Called with the number of texts done, and of all.
Progress = Callable[[int, int], None]


class Llm(NamedTuple):
    #: None if the environment names no model.
    endpoint: Endpoint | None
    settings: LlmSettings
    prompts: dict[str, Prompt]
    #: Ask again where the model's last answer was of no use.
    retry_failed: bool = False


class Reply(NamedTuple):
    input_hash: str
    text: str | None
    problem: str | None
    flag: str | None
    created_at: datetime


@dataclass
class LlmOutcome:
    replies: dict[Subject, Reply] = field(default_factory=dict)
    requests: int = 0
    tokens: int = 0
    #: How many questions the budget left for the next run.
    over_budget: int = 0
    invented: list[str] = field(default_factory=list)
    error: str | None = None


def stored_replies(store: Store, llm: Llm) -> dict[str, Reply]:
    stored = sorted(store.read("llm_replies", Reply), key=lambda reply: reply.created_at)
    return {reply.input_hash: reply for reply in stored if reply.text or not llm.retry_failed}


def unanswered(plan: Plan, replies: dict[str, Reply], size: int) -> Iterator[Batch]:
    """One batch for each request to make."""
    left = (
        batch._replace(questions=[q for q in batch.questions if q.input_hash not in replies])
        for batch in plan.batches
    )
    return (part for batch in left for part in batch.split(size))


def draft_with_llm(
    store: Store, llm: Llm, endpoint: Endpoint, graph: Graph, plan: Plan, progress: Progress
) -> LlmOutcome:
    replies, outcome = stored_replies(store, llm), LlmOutcome()
    batches = unanswered(plan, replies, llm.settings.batch_size)
    if first := next(batches, None):

        def report(under_way: int) -> None:
            progress(len(plan.hashes) - under_way, plan.questions)

        progress(0, plan.questions)
        asker = _asker(endpoint, llm.settings, graph)
        new = _ask(store, asker, chain([first], batches), report)
        report(0)
        replies |= new
        budget = asker.requester.budget
        left = sum(reply.problem == NOT_ASKED for reply in new.values()) if budget.is_spent else 0
        outcome = LlmOutcome(
            {}, budget.requests, budget.tokens, left, asker.requester.invented, asker.error
        )
    outcome.replies = {subject: replies[input_hash] for subject, input_hash in plan.hashes.items()}
    return outcome


def _asker(endpoint: Endpoint, settings: LlmSettings, graph: Graph) -> "Asker":
    from fivetran_lineage.llm.batches import Asker  # Importing openai costs a second.
    from fivetran_lineage.llm.client import Client
    from fivetran_lineage.llm.requests import Requester

    requester = Requester(
        Client(endpoint, settings),
        Budget(settings.max_requests, settings.max_tokens),
        Names(_names_in(graph)) if settings.hide_names else None,
    )
    tables = (table.name for table in graph.tables.values())
    return Asker(requester, settings, Grounding(tables, (c.name for c in graph.columns.values())))


def _ask(
    store: Store, asker: "Asker", batches: Iterator[Batch], report: Callable[[int], None]
) -> dict[str, Reply]:
    """`report` is given the number of questions that are under way."""
    replies: dict[str, Reply] = {}
    taken = 0

    def take(batch: Batch) -> Batch:
        nonlocal taken
        taken += len(batch.questions)
        return batch

    def save(results: list["Result"]) -> None:
        # An interrupt may have come just after some were saved.
        new = [each for each in results if each.answers[0].question.input_hash not in replies]
        replies.update(_keep(store, new))
        report(taken - len(replies))

    asker.ask_all(map(take, batches), save)
    return replies


def _keep(store: Store, results: list["Result"]) -> dict[str, Reply]:
    answers, moment = [answer for each in results for answer in each.answers], now()
    new = [Reply(a.question.input_hash, a.text, a.problem, a.flag, moment) for a in answers]
    first: dict[str, Reply] = {}
    if events := [event for each in results for event in each.events]:
        with store.writing(refresh=False):
            # Another run may have asked meanwhile, and its text may be under review by now.
            first = _texts_stored(store, new)
            lasting = (reply for reply, answer in zip(new, answers, strict=True) if answer.lasting)
            store.append("llm_replies", [each for each in lasting if each.input_hash not in first])
            record(store, events)
    return {reply.input_hash: reply for reply in new} | first


def _texts_stored(store: Store, replies: list[Reply]) -> dict[str, Reply]:
    conditions = store.warehouse.among("input_hash", [reply.input_hash for reply in replies])
    found = (reply for among in conditions for reply in store.read("llm_replies", Reply, among))
    return {reply.input_hash: reply for reply in found if reply.text}


def _names_in(graph: Graph) -> Iterator[str]:
    yield from (column.name for column in graph.columns.values())
    for id, table in graph.tables.items():
        if table.kind != Kind.TEST:
            yield from (table.name, table.connection_name or "")
            yield from id.partition("://")[2].split("/") if "://" in id else split_name(id)
