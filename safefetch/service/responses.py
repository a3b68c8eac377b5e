"""A result as an HTTP response. The fetched site's own status goes in the body, as `http_status`."""

import io
import math

from starlette.responses import JSONResponse, Response

from safefetch.errors import FetchError, Kind
from safefetch.evidence.model import Evidence, json_pieces
from safefetch.text.turns import in_turns

STATUS_BY_KIND: dict[Kind, int] = {
    "invalid_input": 400,
    "denied": 403,
    "rate_limited": 429,
    "failed": 502,
    "unavailable": 502,
    "timeout": 504,
}
# 503 means only that this replica is full, so that a load balancer never drops it for a site's fault.
STATUS_BY_CODE = {
    "unauthorized": 401,
    "request_too_large": 413,
    "host_not_allowed": 421,
    "audit_failed": 500,
    "internal_error": 500,
    "overloaded": 503,
}


async def evidence_response(evidence: Evidence, *, list_links: bool = False) -> Response:
    """It is built whole, so that `Admission` knows its size and the evidence can be freed."""
    body = io.BytesIO()
    async for piece in in_turns(json_pieces(evidence, list_links=list_links)):
        body.write(piece)
    return Response(body.getvalue(), media_type="application/json")


def error_response(error: FetchError, status: int | None = None) -> JSONResponse:
    status = status or STATUS_BY_CODE.get(error.code, STATUS_BY_KIND[error.kind])
    response = JSONResponse(error.model_dump(), status)
    if error.retry_after is not None:
        response.headers["Retry-After"] = str(max(1, math.ceil(error.retry_after)))
    if error.code == "unauthorized":
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
