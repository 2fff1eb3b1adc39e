"""One request: within the budget, with names hidden if need be, and put on record."""

from dataclasses import dataclass, field

from fivetran_lineage.llm.budget import Budget, estimate
from fivetran_lineage.llm.client import BadReply, Client, Exchange, Rejected
from fivetran_lineage.llm.hiding import Disguise, Names
from fivetran_lineage.llm.questions import Batch
from fivetran_lineage.store.audit_log import Event


class OverBudget(Exception):
    """The request was not made."""


@dataclass
class Requester:
    client: Client
    budget: Budget
    #: None sends names as they are.
    hidden: Names | None
    #: Keys in replies that nobody asked about. They are dropped.
    invented: list[str] = field(default_factory=list)
    _has_answered: bool = False

    def request(self, batch: Batch, events: list[Event]) -> dict[str, object]:
        """The reply's value for each question's key. All that was sent is added to `events`."""
        reserved = sum(estimate(batch))
        if not self.budget.reserve(reserved):
            raise OverBudget
        exchanges: list[Exchange] = []
        try:
            return self._disguised(batch, exchanges)
        finally:
            self.budget.settle(reserved, sum(each.tokens(reserved) for each in exchanges))
            ids = list(dict.fromkeys(question.subject_id for question in batch.questions))
            events += [
                each.event(self.client.model, batch.prompt.version, ids) for each in exchanges
            ]

    def _disguised(self, batch: Batch, exchanges: list[Exchange]) -> dict[str, object]:
        message, keys = batch.message(), {q.key: q.key for q in batch.questions}
        disguise = Disguise(self.hidden) if self.hidden else None
        if disguise:
            message = disguise.hide_message(message)
            keys = {disguise.hide_key(key): key for key in keys}
        reply = self._send(batch.prompt.text, message, list(keys), exchanges)
        self.invented += [key for key in reply if key not in keys]
        return {
            keys[key]: disguise.restore(value) if disguise and isinstance(value, str) else value
            for key, value in reply.items()
            if key in keys
        }

    def _send(
        self, prompt: str, message: object, keys: list[str], exchanges: list[Exchange]
    ) -> dict[str, object]:
        try:
            reply = self.client.ask(prompt, message, keys, exchanges)
        except Rejected as fault:
            # A lone item's failure is kept, and the server may have begun to reject everything.
            if not self._has_answered or len(keys) == 1:
                self.client.ping(exchanges)  # If this is rejected too, no item is to blame.
                self._has_answered = True
            raise BadReply(str(fault)) from None
        self._has_answered = True
        return reply
