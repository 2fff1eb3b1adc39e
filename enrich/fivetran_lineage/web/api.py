"""The page, and the JSON API behind it. Every route works from the caller's own snapshot."""

import gzip
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, Field

from fivetran_lineage.analysis.questions.answers import Answer
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.io.responses import Json
from fivetran_lineage.web import page
from fivetran_lineage.web.access.guards import Served, TheGate, Viewer
from fivetran_lineage.web.live import Live
from fivetran_lineage.web.principal import Principal

router = APIRouter()

Id = Annotated[str, Query(max_length=1_000, description="An id, or any ending of one.")]
Limit = Annotated[int, Query(ge=1, le=10_000, description="The most items in each list.")]


class Turn(BaseModel):
    question: str = Field(max_length=2_000)
    answer: str = Field(max_length=20_000)
    subject: str | None = None


class Question(BaseModel):
    question: str
    earlier: list[Turn] = Field(default=[], max_length=6, description="For a follow-up.")


@router.get("/", include_in_schema=False)
async def front_page(request: Request, gate: TheGate, _: Viewer) -> Response:
    if gate.token and "token" in request.query_params:
        # So that the token leaves the address bar. A browser carries the #route along.
        onward = RedirectResponse("/", 303)
        gate.exchange_token(request, onward)
        return onward
    html, policy = page.page()
    headers = {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"}
    return HTMLResponse(html, headers=headers)


@router.get("/api/graph", include_in_schema=False)
def graph(request: Request, live: Served, principal: Viewer) -> Response:
    """The page's own format, which may change with any release."""
    packed, headers = live.snapshot(principal).packed.body, {"Vary": "Accept-Encoding"}
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(gzip.decompress(packed), headers=headers, media_type="application/json")
    return Response(packed, 200, headers | {"Content-Encoding": "gzip"}, "application/json")


@router.get("/api/version", include_in_schema=False)
def version(live: Served, principal: Viewer) -> Json:
    """For an open page, which loads the graph again when this changes."""
    return {"version": live.snapshot(principal).packed.version}


@router.get("/api/affected", include_in_schema=False)
def affected(live: Served, principal: Viewer, id: Id, change: str) -> Json:
    """For the page: all that `lineage impact` lists."""
    return {"affected": [each._asdict() for each in live.snapshot(principal).impact(id, change)]}


@router.get("/api/computations", include_in_schema=False)
def computations(live: Served, principal: Viewer, id: Id) -> Json:
    """For the page: the formulas of a table's columns, and its rows."""
    return live.snapshot(principal).computations(id)


def _tools(live: Live, principal: Principal, limit: int) -> Tools:
    return live.snapshot(principal).tools.limited_to(limit)


@router.get("/api/search")
def search(
    live: Served, principal: Viewer, q: Annotated[str, Query(max_length=200)], limit: Limit = 200
) -> Json:
    """Columns, tables and exposures, by name, glossary term or description."""
    return _tools(live, principal, limit).search(q)


@router.get("/api/trace")
def trace(live: Served, principal: Viewer, id: Id, down: bool = False, limit: Limit = 200) -> Json:
    """Where a column, table or exposure comes from, or all that it feeds."""
    return _tools(live, principal, limit).trace(id, down)


@router.get("/api/impact")
def impact(
    live: Served, principal: Viewer, id: Id, change: str = "drop", limit: Limit = 200
) -> Json:
    """What a change affects: drop, rename, retype:TYPE or values."""
    return _tools(live, principal, limit).impact(id, change)


@router.get("/api/pii")
def pii(
    live: Served, principal: Viewer, id: Id = "", pii_class: str = "", limit: Limit = 200
) -> Json:
    """Personal data: all of it, of one class, in a table, or flowing from a column."""
    return _tools(live, principal, limit).pii(id, pii_class)


@router.get("/api/freshness")
def freshness(live: Served, principal: Viewer, id: Id = "", limit: Limit = 200) -> Json:
    """When a table last got its data. With no id, all that is stale."""
    return _tools(live, principal, limit).freshness(id)


@router.get("/api/cost")
def cost(live: Served, principal: Viewer, id: Id = "", limit: Limit = 200) -> Json:
    """Fivetran's paid rows and estimated spend in the latest month."""
    return _tools(live, principal, limit).cost(id)


@router.post("/api/ask")
def ask(live: Served, principal: Viewer, body: Question) -> Json:
    """Answers a question in plain words."""
    earlier = [Answer(turn.question, turn.answer, [], turn.subject, "") for turn in body.earlier]
    _, text, citations, subject, author = live.ask(principal, body.question, earlier)
    return {"answer": text, "citations": citations, "subject": subject, "author": author}
