"""Asks the language model, keeps its replies, and never pays for the same question twice."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.model import Kind, Table
from fivetran_lineage.llm.budget import Budget
from fivetran_lineage.llm.endpoint import Endpoint, Llm
from fivetran_lineage.llm.grounding import Grounding
from fivetran_lineage.llm.hiding import Names
from fivetran_lineage.llm.questions import NOT_ASKED, Batch
from fivetran_lineage.settings.llm import LlmSettings
from fivetran_lineage.store.audit_log import record
from fivetran_lineage.store.store import Store, now
from fivetran_lineage.store.texts import Draft

if TYPE_CHECKING:
    from fivetran_lineage.llm.batches import Asker, Result


#: Called with the number of texts done, and of all.
Progress = Callable[[int, int], None]
K = TypeVar("K")


class Questionnaire(NamedTuple, Generic[K]):
    batches: list[Batch]
    #: Each question's `input_hash`, under the key by which its reply is wanted.
    hashes: dict[K, str]


class Reply(NamedTuple):
    input_hash: str
    text: str | None
    problem: str | None
    flag: str | None
    created_at: datetime


@dataclass
class LlmOutcome(Generic[K]):
    replies: dict[K, Reply] = field(default_factory=dict)
    requests: int = 0
    tokens: int = 0
    #: How many questions the budget left for the next run.
    over_budget: int = 0
    invented: list[str] = field(default_factory=list)
    error: str | None = None


def unanswered(
    store: Store, llm: Llm, asked: Questionnaire[K], replies: dict[str, Reply] | None = None
) -> Iterator[Batch]:
    """One batch for each request to make. `replies` gets those that are stored."""
    replies = {} if replies is None else replies
    stored = store.read_matching("llm_replies", Reply, "input_hash", asked.hashes.values())
    for reply in sorted(stored, key=lambda reply: reply.created_at):
        if reply.text or not llm.retry_failed:
            replies[reply.input_hash] = reply
    left = (
        batch._replace(questions=[q for q in batch.questions if q.input_hash not in replies])
        for batch in asked.batches
    )
    return (part for batch in left for part in batch.split(llm.settings.batch_size))


def draft_with_llm(
    store: Store, llm: Llm, endpoint: Endpoint, asked: Questionnaire[K], progress: Progress
) -> LlmOutcome[K]:
    replies, outcome = dict[str, Reply](), LlmOutcome[K]()
    if batches := list(unanswered(store, llm, asked, replies)):
        total = len(asked.hashes)
        known = total - sum(len(batch.questions) for batch in batches)
        progress(known, total)
        asker = _asker(endpoint, llm.settings, store)
        new = _ask(store, asker, batches, lambda answered: progress(known + answered, total))
        progress(total, total)
        replies |= new
        budget = asker.requester.budget
        left = sum(reply.problem == NOT_ASKED for reply in new.values()) if budget.is_spent else 0
        outcome = LlmOutcome(
            {}, budget.requests, budget.tokens, left, asker.requester.invented, asker.error
        )
    outcome.replies = {subject: replies[input_hash] for subject, input_hash in asked.hashes.items()}
    return outcome


def keep_as_replies(store: Store, drafts: Mapping[str, Draft]) -> None:
    """`drafts` are by the `input_hash` of a question that each is to answer from now on."""
    new = [Reply(key, draft.text, None, draft.flag, now()) for key, draft in drafts.items()]
    known = _texts_stored(store, new)
    store.append("llm_replies", [each for each in new if each.input_hash not in known])


def _asker(endpoint: Endpoint, settings: LlmSettings, store: Store) -> "Asker":
    from fivetran_lineage.llm.batches import Asker  # Importing openai costs a second.
    from fivetran_lineage.llm.client import Client
    from fivetran_lineage.llm.requests import Requester

    tables = store.read("graph_tables", Table)
    columns = [name for (name,) in store.stream("graph_columns", ["distinct name"])]
    requester = Requester(
        Client(endpoint, settings),
        Budget(settings.max_requests, settings.max_tokens),
        Names(chain(columns, _names_of(tables))) if settings.hide_names else None,
    )
    return Asker(requester, settings, Grounding((table.name for table in tables), columns))


def _ask(
    store: Store, asker: "Asker", batches: list[Batch], report: Callable[[int], None]
) -> dict[str, Reply]:
    """`report` is given the number of questions that are answered."""
    replies: dict[str, Reply] = {}

    def save(results: list["Result"]) -> None:
        # An interrupt may have come just after some were saved.
        new = [each for each in results if each.answers[0].question.input_hash not in replies]
        replies.update(_keep(store, new))
        report(len(replies))

    asker.ask_all(iter(batches), save)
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
    found = store.read_matching("llm_replies", Reply, "input_hash", [r.input_hash for r in replies])
    return {reply.input_hash: reply for reply in found if reply.text}


def _names_of(tables: list[Table]) -> Iterator[str]:
    for table in sorted(tables):
        if table.kind != Kind.TEST:
            id = table.table_id
            yield from (table.name, table.connection_name or "")
            yield from id.partition("://")[2].split("/") if "://" in id else split_name(id)
