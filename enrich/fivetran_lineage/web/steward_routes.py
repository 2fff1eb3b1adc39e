"""The routes by which a steward decides."""

import logging
from collections.abc import Mapping
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from fivetran_lineage.analysis.find import find_table
from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.pii.classes import CLASSES
from fivetran_lineage.pipeline.review.decided import chosen
from fivetran_lineage.pipeline.review.decisions import Decision
from fivetran_lineage.pipeline.review.queue import Choice, Sieve, items_with, owners_of
from fivetran_lineage.pipeline.review.remarks import Action, Remark
from fivetran_lineage.store.texts import Text
from fivetran_lineage.web.access.guards import Served, Steward, Viewer
from fivetran_lineage.web.api import Limit
from fivetran_lineage.web.live import Verdict

router = APIRouter()
log = logging.getLogger(__name__)

Offset = Annotated[int, Query(ge=0)]
Subject = Annotated[str, Query(max_length=1_000, description="A table's or a column's whole id.")]
_CONFLICT: dict[int | str, Json] = {409: {"description": "Someone else has decided."}}


class OneDecision(BaseModel):
    description_id: str
    decision: Literal["approve", "reject"]
    text: str | None = Field(default=None, description="Approve this instead of the draft.")
    note: str | None = None
    seen_text: str | None = Field(
        default=None, description="The request is refused as a conflict if this has changed since."
    )
    also_for: list[str] | None = Field(
        default=None, description="The `also_for` that was shown. No other twin is decided."
    )
    replaces: str | None = Field(
        default=None, description="The id in /api/history of a decision that this overrules."
    )


class Decisions(BaseModel):
    decisions: list[OneDecision] = Field(min_length=1, max_length=500)


class NewRemark(BaseModel):
    action: Action
    to_id: str = Field(description="What a note is on, or where an edge ends.")
    from_id: str | None = None
    role: str | None = None
    reason: str = Field(description="The note, or why.")


class Undo(BaseModel):
    id: str = Field(description="The decision's id in /api/history.")
    note: str | None = None


class Mark(BaseModel):
    column_id: str
    pii_class: str = Field(description="A class, or `none`.")
    note: str | None = None


class Attachment(BaseModel):
    id: str = Field(
        description="An orphan's id, or the id of the missing table or column for all of its "
        "orphans."
    )
    heir_id: str
    note: str | None = None


@router.get("/api/reviews")
def reviews(
    live: Served,
    principal: Steward,
    offset: Offset = 0,
    limit: Limit = 100,
    model: Annotated[
        str, Query(max_length=1_000, description="The texts that its columns inherit are included.")
    ] = "",
    kind: TextKind | None = None,
    owner: Annotated[str, Query(max_length=1_000)] = "",
    id: Subject = "",
) -> Json:
    """The drafts that await a decision, in the order of `lineage review list`."""
    snapshot = live.snapshot(principal)
    graph = snapshot.metadata.view.outline
    table_id = find_table(graph, model) if model else None
    if model and not table_id:
        raise InputError(f"There is no model or table called '{model}'.")
    choice = Choice(kinds=[kind] if kind else (), owner=owner, table_id=table_id)
    sieve = Sieve(choice, graph.tables.values, lambda: snapshot.desk.inherited)
    queue = items_with(snapshot.queue, lambda text: id in ("", text.subject_id) and sieve.has(text))
    drafts = [
        text._asdict()
        | {"needs_reading": text.needs_reading, "also_for": [twin.subject_id for twin in twins]}
        for text, twins in queue[offset : offset + limit]
    ]
    return {"total": len(queue), "descriptions": drafts}


@router.get("/api/choices", include_in_schema=False)
def choices(live: Served, principal: Steward) -> Json:
    """What the page's lists offer."""
    snapshot = live.snapshot(principal)
    return {
        "kinds": list(TextKind),
        "owners": owners_of(snapshot.metadata.view.outline.tables.values()),
        "classes": CLASSES,
    }


@router.post("/api/decisions", responses=_CONFLICT)
def decisions(live: Served, principal: Steward, body: Decisions) -> Json:
    """Records all of them, or none."""
    awaiting = live.snapshot(principal).awaiting.values()
    by_subject = grouped(awaiting, lambda text: text.subject_id)
    verdicts = [_verdict(each, by_subject) for each in body.decisions]
    return {"recorded": live.decide(principal, verdicts)}


def _verdict(given: OneDecision, awaiting: Mapping[str, list[Text]]) -> Verdict:
    approves, among = given.decision == "approve", None
    if given.also_for is not None:
        among = {text.description_id for id in given.also_for for text in awaiting.get(id, ())}
    text = given.text if approves else None
    decision = Decision(given.description_id, approves, text, given.note, among=among)
    return Verdict(decision, given.seen_text, given.replaces)


@router.get("/api/history")
def history(
    live: Served,
    principal: Steward,
    offset: Offset = 0,
    limit: Limit = 100,
    id: Subject = "",
    kind: TextKind | None = None,
) -> Json:
    """What was decided, newest first. A table's id gives its columns' decisions too."""
    found = chosen(live.snapshot(principal).desk.decided, id, kind)
    return {"total": len(found), "decisions": [d.as_json() for d in found[offset : offset + limit]]}


@router.post("/api/undo", responses=_CONFLICT)
def undo(request: Request, live: Served, principal: Steward, body: Undo) -> Json:
    """Restores what stood before a decision. For an edge, it queues a run."""
    if live.undo(principal, body.id, body.note).kind == TextKind.EDGE:
        _queue_run(request)
    return {"recorded": 1}


@router.post("/api/marks")
def mark(live: Served, principal: Steward, body: Mark) -> Json:
    """Says what personal data a column holds."""
    return {"recorded": live.mark(principal, body.column_id, body.pii_class, body.note)}


@router.get("/api/orphans")
def orphans(live: Served, principal: Steward, offset: Offset = 0, limit: Limit = 100) -> Json:
    """The decisions whose table or column is gone, with the marks of personal data first."""
    found = live.snapshot(principal).desk.orphans
    shown = (o._asdict() | {"likely_heirs": o.heirs} for o in found[offset : offset + limit])
    return {"total": len(found), "orphans": list(shown)}


@router.post("/api/attach")
def attach(live: Served, principal: Steward, body: Attachment) -> Json:
    """Gives an orphaned decision to a table or a column."""
    return {"recorded": live.attach(principal, body.id, body.heir_id, body.note)}


@router.get("/api/remarks")
def remarks(live: Served, principal: Viewer) -> Json:
    """The notes and manual edges."""
    return {
        "remarks": [each._asdict() | {"id": each.id} for each in live.snapshot(principal).remarks]
    }


@router.post("/api/remarks")
def add_remark(request: Request, live: Served, principal: Steward, body: NewRemark) -> Json:
    """Adds a note or an edge, or marks an edge as wrong. An edge queues a run."""
    given = Remark(body.action, body.to_id, body.from_id, body.role, body.reason, principal.name)
    return _after(request, live.remark(principal, given))


@router.delete("/api/remarks/{id}")
def withdraw_remark(request: Request, live: Served, principal: Steward, id: str) -> Json:
    """A steward may withdraw their own, and an admin any."""
    return _after(request, live.withdraw(principal, id))


def _after(request: Request, remark: Remark) -> Json:
    if remark.action != Action.NOTE:
        _queue_run(request)
    return {"id": remark.id}


def _queue_run(request: Request) -> None:
    try:
        request.app.state.runs.request("a manual edge")
    except LineageError as error:  # The edge is saved, and any later run takes it.
        log.error("No run was queued for a manual edge. %s", error)
