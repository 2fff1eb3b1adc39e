"""Takes OpenLineage events, at the path to which its clients post them."""

from typing import Annotated, Any

from fastapi import APIRouter, Body

from fivetran_lineage.integrations.readers.openlineage import facts_of
from fivetran_lineage.pipeline.sync.ingest import posted_events
from fivetran_lineage.web.access.guards import Admin, Served
from fivetran_lineage.web.run_routes import Queue, require_all_schemas

#: A scheduler posts all day, and each run reads the whole project.
SECONDS_TO_GATHER = 600
router = APIRouter()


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
