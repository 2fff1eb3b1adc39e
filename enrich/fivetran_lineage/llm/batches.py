"""Asks for many texts, a table at a time, so that one bad reply costs one item."""

import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import islice
from threading import Event as Signal
from typing import NamedTuple

from fivetran_lineage.io.wording import comparable
from fivetran_lineage.llm.client import BadReply, EndpointError, Throttled, Unavailable
from fivetran_lineage.llm.grounding import Context, Grounding
from fivetran_lineage.llm.questions import NOT_ASKED, Answer, Batch, Question
from fivetran_lineage.llm.requests import OverBudget, Requester
from fivetran_lineage.settings.llm import LlmSettings
from fivetran_lineage.store.audit_log import Event

MAX_TEXT_LENGTH = 2_000
#: After this many requests in a row have failed, retries and all, the endpoint is down.
_FAILURES_IN_A_ROW = 5
_QUEUED_PER_WORKER = 50
#: A run that is killed asks again for the answers that came in its last pause.
_LONGEST_PAUSE_SECONDS = 1.0
_THROTTLED = (
    "The LLM endpoint throttled some requests (HTTP 429), even when they were retried. Run again "
    "later for their drafts, or lower llm.concurrency."
)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffd]")


class Result(NamedTuple):
    answers: list[Answer]
    #: Each request that they took, for the audit log.
    events: list[Event]


@dataclass
class Asker:
    requester: Requester
    settings: LlmSettings
    grounding: Grounding
    #: Why some questions went unanswered, if the endpoint is to blame.
    error: str | None = None
    _failures: int = 0
    _last_failure: str = ""
    _stop: Signal = field(default_factory=Signal)

    def ask_all(self, batches: Iterator[Batch], save: Callable[[list[Result]], None]) -> None:
        """Saves the answers as they come, and those in flight after an interrupt."""
        most, pause = _QUEUED_PER_WORKER * self.settings.concurrency, 0.0
        unsaved: list[Future[Result]] = []
        with ThreadPoolExecutor(self.settings.concurrency) as pool:
            try:
                while True:
                    more = islice(batches, most - len(unsaved))
                    unsaved.extend(pool.submit(self._work, batch) for batch in more)
                    if not unsaved:
                        break
                    pause = _save_some(unsaved, save, pause)
            except KeyboardInterrupt:
                self._stop.set()
                while unsaved:
                    _save_some(unsaved, save, 0)
                raise
            finally:
                self._stop.set()
        if self._last_failure and self._failures == self.requester.budget.requests:
            self._give_up()

    def _work(self, batch: Batch) -> Result:
        """A draft that names what its context lacks is asked for once more, and then flagged."""
        events: list[Event] = []
        answers = {a.question.key: a for a in self._ask(batch, events)}
        doubted = self._unfounded(batch, list(answers.values()))
        retries = [
            q._replace(facts={**q.facts, "do_not_name": doubted[q.key]})
            for q in batch.questions
            if q.key in doubted
        ]
        for retry in self._ask(batch._replace(questions=retries), events) if retries else ():
            if retry.text:
                answers[retry.question.key] = answers[retry.question.key]._replace(text=retry.text)
        for key, names in self._unfounded(batch, [answers[key] for key in doubted]).items():
            flag = f"It names {', '.join(names)}, which the model was not told of."
            answers[key] = answers[key]._replace(flag=flag)
        return Result(list(answers.values()), events)

    def _unfounded(self, batch: Batch, answers: list[Answer]) -> dict[str, list[str]]:
        drafts = [(a.question, a.text) for a in answers if a.text and not a.question.choices]
        shared = Context([batch.context, batch.neighbours]) if drafts else None
        found = {}
        for question, text in drafts:
            # What a steward rejected is shown to the model, and is no ground for anything.
            facts = {name: fact for name, fact in question.facts.items() if name != "rejected"}
            if names := self.grounding.unfounded(text, Context(facts, shared)):
                found[question.key] = names
        return found

    def _ask(self, batch: Batch, events: list[Event]) -> list[Answer]:
        try:
            if self._stop.is_set():
                raise OverBudget
            reply = self.requester.request(batch, events)
        except OverBudget:
            return [Answer(q, problem=NOT_ASKED, lasting=False) for q in batch.questions]
        except BadReply as fault:
            return self._ask_in_halves(batch, events, str(fault))
        except (Unavailable, EndpointError) as fault:
            self._note_failure(fault)
            return [Answer(q, problem=str(fault), lasting=False) for q in batch.questions]
        self._failures = 0
        texts = {q.key: text for q in batch.questions if (text := _usable(q, reply.get(q.key)))}
        if not texts:
            return self._ask_in_halves(batch, events, "the reply has no usable text for it")
        answers = [Answer(q, texts[q.key]) for q in batch.questions if q.key in texts]
        missing = [question for question in batch.questions if question.key not in texts]
        return answers + (self._ask(batch._replace(questions=missing), events) if missing else [])

    def _ask_in_halves(self, batch: Batch, events: list[Event], why: str) -> list[Answer]:
        if len(batch.questions) == 1:
            return [Answer(batch.questions[0], problem=why)]
        halves = batch.split((len(batch.questions) + 1) // 2)
        return [answer for half in halves for answer in self._ask(half, events)]

    def _note_failure(self, fault: Exception) -> None:
        self._failures += 1
        self._last_failure = str(fault)
        if isinstance(fault, Throttled):
            self.error = self.error or _THROTTLED
        if isinstance(fault, EndpointError):
            self._give_up(str(fault))
        elif self._failures >= _FAILURES_IN_A_ROW:
            self._give_up()

    def _give_up(self, why: str | None = None) -> None:
        failing = f"The LLM keeps failing: {self._last_failure}. Check it, then run again."
        self.error = self.error or why or failing
        self._stop.set()


def _save_some(
    unsaved: list[Future[Result]], save: Callable[[list[Result]], None], pause: float
) -> float:
    """Returns the next pause, in which results gather so that one transaction serves many."""
    wait(unsaved, return_when=FIRST_COMPLETED)
    done, _ = wait(unsaved, pause)
    start = time.monotonic()
    save([future.result() for future in unsaved if future in done])
    unsaved[:] = [future for future in unsaved if future not in done]
    return min(10 * (time.monotonic() - start), _LONGEST_PAUSE_SECONDS)


def _usable(question: Question, value: object) -> str | None:
    if not isinstance(value, str) or len(value) > MAX_TEXT_LENGTH:
        return None
    text = " ".join(_UNPRINTABLE.sub(" ", value).split())
    if not question.choices:
        return text or None
    return next((c for c in question.choices if comparable(c) == comparable(text)), None)
