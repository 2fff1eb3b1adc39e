"""The routes by which a steward decides."""

import logging
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.pipeline.review.decisions import Decision
from fivetran_lineage.pipeline.review.remarks import Action, Remark
from fivetran_lineage.web.access.guards import Served, Steward, Viewer
from fivetran_lineage.web.api import Limit
from fivetran_lineage.web.live import Verdict

router = APIRouter()
log = logging.getLogger(__name__)


class OneDecision(BaseModel):
    description_id: str
    decision: Literal["approve", "reject"]
    text: str | None = Field(default=None, description="Approve this instead of the draft.")
    note: str | None = None
    seen_text: str | None = Field(default=None, description="If it is other now, that conflicts.")


class Decisions(BaseModel):
    decisions: list[OneDecision] = Field(min_length=1, max_length=500)


class NewRemark(BaseModel):
    action: Action
    to_id: str = Field(description="What a note is on, or where an edge ends.")
    from_id: str | None = None
    role: str | None = None
    reason: str = Field(description="The note, or why.")


@router.get("/api/reviews")
def reviews(
    live: Served, principal: Steward, offset: Annotated[int, Query(ge=0)] = 0, limit: Limit = 100
) -> Json:
    """The drafts that await a decision, with the widest reach first."""
    queue = live.snapshot(principal).queue
    shown = queue[offset : offset + limit]
    drafts = [
        text._asdict()
        | {"needs_reading": text.needs_reading, "also_for": [twin.subject_id for twin in twins]}
        for text, twins in shown
    ]
    return {"total": len(queue), "descriptions": drafts}


@router.post("/api/decisions", responses={409: {"description": "Someone else has decided."}})
def decisions(live: Served, principal: Steward, body: Decisions) -> Json:
    """Records all of them, or none."""
    return {"recorded": live.decide(principal, list(map(_verdict, body.decisions)))}


def _verdict(given: OneDecision) -> Verdict:
    approves = given.decision == "approve"
    decision = Decision(
        given.description_id, approves, given.text if approves else None, given.note
    )
    return Verdict(decision, given.seen_text)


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
        try:
            request.app.state.runs.request("a manual edge")
        except LineageError as error:  # The edge is saved, and any later run takes it.
            log.error("No run was queued for a manual edge. %s", error)
    return {"id": remark.id}
