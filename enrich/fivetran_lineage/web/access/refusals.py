"""Turns each fault into a status and `{"error": message}`."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.pipeline.review.decisions import Conflict
from fivetran_lineage.web.access.headers import SAFE_HEADERS
from fivetran_lineage.web.access.pages import TokenNeeded, token_needed
from fivetran_lineage.web.live import Busy
from fivetran_lineage.web.principal import Forbidden

log = logging.getLogger(__name__)
_FAILED = "That failed. The server's log says why."


def answer_faults(app: FastAPI) -> None:
    for kind in (LineageError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(_request: Request, error: Exception) -> Response:
    return refusal(error)


def refusal(error: Exception) -> Response:
    match error:
        case TokenNeeded():
            return token_needed()
        case HTTPException():
            return JSONResponse({"error": error.detail}, error.status_code, error.headers)
        case RequestValidationError():
            return JSONResponse({"error": _first_problem(error)}, 400)
        case Conflict():
            return JSONResponse({"error": str(error), "conflicts": error.reasons}, 409)
        case InputError():
            return JSONResponse({"error": str(error)}, 403 if isinstance(error, Forbidden) else 400)
        case Busy():
            return JSONResponse({"error": str(error)}, 503, {"Retry-After": "5"})
        case LineageError():
            log.error("%s", error)  # It may name paths and hosts.
    # What nobody foresaw is answered outside the middleware that adds the headers.
    return JSONResponse({"error": _FAILED}, 500, SAFE_HEADERS)


def _first_problem(error: RequestValidationError) -> str:
    problem = error.errors()[0]
    if problem["type"] == "json_invalid":
        return "The body is not valid JSON."
    place = ".".join(map(str, problem["loc"][1:] or problem["loc"]))
    return f"`{place}` is wrong. {problem['msg'].removeprefix('Value error, ').rstrip('.')}."
