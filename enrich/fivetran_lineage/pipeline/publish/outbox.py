"""The store's memory of what a messenger has sent.

A message is recorded before it is sent, so that neither a second run at the same time nor a lost
answer makes a duplicate.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.integrations.notifiers.messages import Message
from fivetran_lineage.integrations.notifiers.messenger import Ticket
from fivetran_lineage.settings.notifications import Topic
from fivetran_lineage.store.store import Store, now

SENDING, UNSURE, SENT, CLOSED = "sending", "unsure", "sent", "closed"


class SentMessage(NamedTuple):
    #: The message's key.
    row_id: str
    messenger: str
    topic: Topic
    address: str
    owner: str
    approves: bool
    state: str
    created_at: datetime
    ticket_id: str | None = None
    ticket_name: str | None = None

    @property
    def is_in_doubt(self) -> bool:
        """One run publishes at a time, so what it finds still being sent is a killed run's."""
        return self.state in (SENDING, UNSURE)

    @property
    def awaits_resolution(self) -> bool:
        return self.approves and self.state != CLOSED


class SentNotice(NamedTuple):
    row_id: str
    message_key: str
    notice_id: str
    description_id: str | None


class Outbox:
    def __init__(self, store: Store, messenger: str) -> None:
        self._store, self._messenger = store, messenger

    def messages(self) -> list[SentMessage]:
        mine = f"messenger = {self._store.warehouse.literal(self._messenger)}"
        return sorted(
            self._store.read("sent_messages", SentMessage, mine), key=lambda m: m.created_at
        )

    def contents(self) -> dict[SentMessage, list[SentNotice]]:
        messages = {message.row_id: message for message in self.messages()}
        contents: dict[SentMessage, list[SentNotice]] = {each: [] for each in messages.values()}
        for notice in self._store.read("sent_notices", SentNotice):
            if notice.message_key in messages:
                contents[messages[notice.message_key]].append(notice)
        return contents

    def claim(self, messages: Sequence[Message]) -> None:
        rows = [
            SentMessage(m.key, self._messenger, *m.envelope, m.approves, SENDING, now())
            for m in messages
        ]
        notices = [
            SentNotice(digest(m.key, n.notice_id), m.key, n.notice_id, n.description_id)
            for m in messages
            for n in m.notices
        ]
        with self._store.writing(refresh=False):
            self._store.append("sent_messages", rows)
            self._store.append("sent_notices", notices)

    def mark(self, key: str, state: str, ticket: Ticket | None = None) -> None:
        values = {"state": state}
        if ticket:
            values |= {"ticket_id": ticket.id, "ticket_name": ticket.name}
        changes = ", ".join(f"{k} = {self._store.warehouse.literal(v)}" for k, v in values.items())
        with self._store.writing(refresh=False):
            self._store.update("sent_messages", changes, [key])

    def release(self, keys: Collection[str]) -> None:
        """Forgets these messages, so that their notices are due again."""
        if not keys:
            return
        store = self._store
        with store.writing(refresh=False):
            for condition in store.warehouse.in_conditions("message_key", keys):
                store.delete_where("sent_notices", condition)
            store.delete("sent_messages", keys)

    def forget_all_but(self, standing: Mapping[Topic, Collection[str]]) -> None:
        """A finding that is fixed and comes back is news again. Other topics are left alone."""
        spent, over = [], []
        for message, notices in self.contents().items():
            if message.topic not in standing or message.is_in_doubt:
                continue
            gone = [n.row_id for n in notices if n.notice_id not in standing[message.topic]]
            if len(gone) == len(notices):
                spent.append(message.row_id)
            elif not message.awaits_resolution:  # Its resolution must account for each draft.
                over += gone
        with self._store.writing(refresh=False):
            self.release(spent)
            self._store.delete("sent_notices", over)
