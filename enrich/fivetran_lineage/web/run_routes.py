"""The routes that start a run, tell how it went, and take OpenLineage events for it."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request

from fivetran_lineage.integrations.readers.openlineage import facts_of
from fivetran_lineage.pipeline.sync.ingest import posted_events
from fivetran_lineage.web.access.guards import Admin, Served
from fivetran_lineage.web.principal import Forbidden, Principal
from fivetran_lineage.web.runs import Runs, RunStatus

router = APIRouter()
#: A scheduler posts all day, and each run reads the whole project.
SECONDS_TO_GATHER = 600


async def _runs(request: Request) -> Runs:
    runs: Runs = request.app.state.runs
    return runs


Queue = Annotated[Runs, Depends(_runs)]


@router.get("/api/runs")
async def run_status(admin: Admin, runs: Queue) -> RunStatus:
    """What is under way, what waits, and how the last run ended."""
    require_all_schemas(admin)
    return runs.status()


@router.post("/api/runs", status_code=202)
async def request_run(admin: Admin, runs: Queue, rebuild: bool = False) -> RunStatus:
    """Queues `lineage run`. With `rebuild`, dbt first builds the package's own models."""
    require_all_schemas(admin)
    runs.request(f"a request by {admin.name}", 0, rebuild=rebuild)
    return runs.status()


def require_all_schemas(admin: Principal) -> None:
    """A run writes to every schema, and its errors can name any table."""
    if admin.schemas is not None:
        raise Forbidden("That needs an admin who is not limited to some schemas.")


@router.post("/api/v1/lineage", status_code=202)
def take_event(
    admin: Admin, live: Served, runs: Queue, event: Annotated[dict[str, Any], Body()]
) -> dict[str, str]:
    """Keeps the lineage of an OpenLineage event for the next run."""
    require_all_schemas(admin)
    # Our own events, when they come back, hold none.
    if facts := facts_of(event):
        posted_events(live.backlog).put(facts)
        runs.request("OpenLineage events", SECONDS_TO_GATHER)
    return {"status": "accepted"}
