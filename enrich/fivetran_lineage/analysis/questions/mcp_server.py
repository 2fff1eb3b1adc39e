"""Serves the tools of `lineage ask` to an agent, by the Model Context Protocol."""

import inspect
from collections.abc import Callable
from functools import wraps

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from fivetran_lineage import __version__
from fivetran_lineage.analysis.questions.tools import NAMES, Tools
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.io.responses import Json

_INSTRUCTIONS = (
    "Column lineage from source systems through Fivetran and dbt. Find ids with `search`. "
    "A gap or an `unknown` means that an answer may be incomplete."
)


def mcp_server(tools: Callable[[], Tools]) -> MCPServer:
    server = MCPServer(
        "lineage", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    hints = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for name in NAMES:
        server.add_tool(_bound(tools, getattr(Tools, name)), annotations=hints)
    return server


def _bound(tools: Callable[[], Tools], method: Callable[..., Json]) -> Callable[..., Json]:
    @wraps(method)
    def call(**arguments: object) -> Json:
        try:
            return method(tools(), **arguments)
        except LineageError as error:
            raise ToolError(str(error)) from None

    signature = inspect.signature(method)
    without_self = signature.replace(parameters=list(signature.parameters.values())[1:])
    call.__dict__["__signature__"] = without_self
    return call
