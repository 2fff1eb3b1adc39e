"""Approves the drafts on tickets that were resolved."""

from collections.abc import Collection

from fivetran_lineage.integrations.notifiers.messages import one_line
from fivetran_lineage.integrations.notifiers.messenger import Closure
from fivetran_lineage.integrations.publisher import PublishContext, PublishReport
from fivetran_lineage.pipeline.publish.notices import reviews
from fivetran_lineage.pipeline.publish.outbox import SentMessage, SentNotice
from fivetran_lineage.pipeline.review.decisions import Decision, decide


def approve(
    context: PublishContext,
    ticket: SentMessage,
    drafts: list[SentNotice],
    closure: Closure,
    approve_on: Collection[str],
    report: PublishReport,
) -> None:
    """Call it within `store.writing()`, so that no text changes between check and approval."""
    if why := _why_not(closure, approve_on):
        report.warnings.append(f"{ticket.ticket_name} approves nothing, since {why}.")
        return
    awaiting = {notice.notice_id: notice for notice in reviews(context.store, context.index)}
    shown, note = one_line(closure.description), f"{ticket.ticket_name}: {closure.resolution}"
    decisions, refused = [], dict[str, list[str]]()
    for draft in drafts:
        id, notice = draft.description_id or "", awaiting.get(draft.notice_id)
        if not notice:
            refused.setdefault("changed or decided since", []).append(id)
        elif one_line(notice.body) not in shown:
            refused.setdefault("not on the ticket word for word", []).append(id)
        else:
            decisions.append(Decision(id, approve=True, note=one_line(note), among=notice.twins))
    if decisions:
        report.approved += decide(context.store, decisions, one_line(closure.resolver or ""))
    for why, ids in refused.items():
        report.warnings.append(
            f"{ticket.ticket_name} did not approve {', '.join(sorted(ids))}: {why}."
        )


def _why_not(closure: Closure, approve_on: Collection[str]) -> str | None:
    if not closure.resolution:
        return "it was closed with no resolution, or is gone"
    if closure.resolution.casefold() not in map(str.casefold, approve_on):
        return f"its resolution, {closure.resolution}, is not in `approve_on`"
    if not closure.resolver:
        return "it does not name a person who resolved it"
    return None
