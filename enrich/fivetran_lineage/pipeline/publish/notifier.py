"""Tells each owner what is new, through one messenger."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from uuid import uuid4

from fivetran_lineage.integrations.notifiers.messages import Envelope, Message, Notice, compose
from fivetran_lineage.integrations.notifiers.messenger import Messenger, SendError, Tracker
from fivetran_lineage.integrations.publisher import PublishContext, PublishReport, Requests
from fivetran_lineage.pipeline.publish.approvals import approve
from fivetran_lineage.pipeline.publish.notices import gaps, reviews, schema_changes, violations
from fivetran_lineage.pipeline.publish.outbox import CLOSED, SENT, UNSURE, Outbox
from fivetran_lineage.pipeline.publish.owners import AddressBook
from fivetran_lineage.settings.notifications import Routes, TicketRoutes, Topic

Standing = Mapping[Topic, Mapping[str, Notice]]


class Notifier:
    def __init__(
        self, context: PublishContext, name: str, routes: Routes, messenger: Messenger
    ) -> None:
        self._context, self._routes, self._messenger = context, routes, messenger
        self._approve_on = routes.approve_on if isinstance(routes, TicketRoutes) else ()
        self._outbox = Outbox(context.store, name)
        self._book = AddressBook(context, name, routes)

    def plan(self) -> PublishReport:
        requests = Requests(map(self._messenger.request, self._due(self._standing())))
        return PublishReport(requests, warnings=list(self._book.warnings))

    def publish(self) -> PublishReport:
        report = PublishReport()
        self._messenger.open()
        with closing(self._messenger), self._context.store.publishing():
            try:
                self._settle_doubts()
                self._take_resolutions(report)
                self._send(self._claim(), report)
            except SendError as error:
                report.errors.append(str(error))
        report.warnings += self._book.warnings
        report.errors = list(dict.fromkeys(report.errors))
        return report

    def _settle_doubts(self) -> None:
        """Only a tracker can say what arrived. Elsewhere, twice is better than never."""
        messenger = self._messenger
        for message in self._outbox.messages():
            if not message.is_in_doubt:
                continue
            if isinstance(messenger, Tracker) and (ticket := messenger.find(message.row_id)):
                self._outbox.mark(message.row_id, SENT, ticket)
            else:
                self._outbox.release([message.row_id])

    def _take_resolutions(self, report: PublishReport) -> None:
        if not self._approve_on or not isinstance(self._messenger, Tracker):
            return
        for ticket, drafts in self._outbox.contents().items():
            if not ticket.awaits_resolution or not ticket.ticket_id:
                continue
            if closure := self._messenger.closure(ticket.ticket_id):
                with self._context.store.writing():
                    approve(self._context, ticket, drafts, closure, self._approve_on, report)
                    self._outbox.mark(ticket.row_id, CLOSED)

    def _claim(self) -> list[Message]:
        standing = self._standing()
        with self._context.store.writing(refresh=False):
            self._outbox.forget_all_but(standing)
            messages = self._due(standing)
            self._outbox.claim(messages)
        return messages

    def _send(self, messages: list[Message], report: PublishReport) -> None:
        unsent = {message.key for message in messages}
        try:
            for message in messages:
                unsent.remove(message.key)
                self._send_one(message, report)
        finally:
            self._outbox.release(unsent)

    def _send_one(self, message: Message, report: PublishReport) -> None:
        try:
            ticket = self._messenger.send(message)
        except SendError as error:
            if error.is_unsure:
                self._outbox.mark(message.key, UNSURE)
            else:
                self._outbox.release([message.key])
            if error.stops:
                raise
            report.errors.append(str(error))
            return
        self._outbox.mark(message.key, SENT, ticket)
        report.requests.append(self._messenger.request(message))
        if ticket and ticket.warning:
            report.warnings.append(ticket.warning)

    def _standing(self) -> Standing:
        return {
            topic: {n.notice_id: n for n in self._notices(topic)} for topic in self._routes.send
        }

    def _notices(self, topic: Topic) -> Iterable[Notice]:
        match topic:
            case "violations":
                return violations(self._context, self._routes.send)
            case "schema_changes":
                return schema_changes(self._context)
            case "gaps":
                return gaps(self._context)
            case "reviews":
                return reviews(self._context.store, self._context.index)

    def _due(self, standing: Standing) -> list[Message]:
        told, busy = self._told(standing)
        due: dict[Envelope, list[Notice]] = {}
        for topic, notices in standing.items():
            for notice in notices.values():
                for address, owner in self._book.recipients(notice.concerns).items():
                    if (address, notice.notice_id) not in told:
                        due.setdefault(Envelope(topic, address, owner), []).append(notice)
        sent_from = (
            f"the dbt project in {self._context.project.directory.name}, "
            f"target {self._context.target.name}"
        )
        room, approve_on = self._messenger.room, self._approve_on
        return [
            compose(f"lineage-{uuid4().hex}", envelope, notices, room, sent_from, approve_on)
            for envelope, notices in due.items()
            if envelope not in busy
        ]

    def _told(self, standing: Standing) -> tuple[set[tuple[str, str]], set[Envelope]]:
        """Each address with what it has heard, and those who still have a ticket to review."""
        told, busy = set(), set()
        for message, notices in self._outbox.contents().items():
            asks_approval = message.topic == "reviews" and bool(self._approve_on)
            # A ticket from before `approve_on` was set approves nothing, so it does not count.
            if message.is_in_doubt or (asks_approval and not message.approves):
                continue
            ids = {notice.notice_id for notice in notices}
            told |= {(message.address, id) for id in ids}
            if (
                asks_approval
                and message.awaits_resolution
                and ids & set(standing.get("reviews", ()))
            ):
                busy.add(Envelope(message.topic, message.address, message.owner))
        return told, busy
