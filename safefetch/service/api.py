"""The shapes of `POST /v1/fetch`, and the OpenAPI document that is made from them."""

import codecs
from importlib.metadata import version
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.json_schema import models_json_schema
from pydantic_core import from_json

from safefetch.errors import KINDS, FetchError, Kind
from safefetch.evidence.link_list import ListedLink
from safefetch.evidence.model import Evidence
from safefetch.service.responses import STATUS_BY_CODE, STATUS_BY_KIND
from safefetch.text.document import Mode


class FetchRequest(BaseModel):
    """What to read. No field reaches the policy, and unknown ones are refused. `null` means the default."""

    model_config = ConfigDict(extra="forbid")

    url: str
    mode: Mode = Field(
        default="main",
        description="main: the main content. lean: a tighter cut of it, for corpora. "
        "full: all that a reader sees. html: that as HTML. raw: the source.",
    )
    query: str | None = Field(default=None, description="Return the passages that match this best.")
    selector: str | None = Field(default=None, description="Read only what this CSS selector matches.")
    start_index: int = Field(default=0, ge=0)
    max_length: int | None = Field(default=None, ge=1, description="In characters. By default, all.")
    cache: bool = Field(default=True, description="False bypasses the HTTP cache.")
    links: bool = Field(default=True, description="False drops link targets. Indexes stay the same.")
    list_links: bool = Field(default=False, description="Add `links`: all the links that a reader sees.")

    @classmethod
    def parse(cls, body: bytes) -> Self:
        hint = 'Send {"url": "https://…"}. The fields are: ' + ", ".join(cls.model_fields) + "."
        try:
            fields = from_json(body.removeprefix(codecs.BOM_UTF8))
        except ValueError:
            fields = None
        if not isinstance(fields, dict):
            raise FetchError("invalid_arguments", "The body is not a JSON object.", hint)
        try:
            return cls.model_validate({name: value for name, value in fields.items() if value is not None})
        except ValidationError as error:
            problems = (f"{str(item['loc'][0])[:40]!a}: {item['msg']}." for item in error.errors()[:5])
            raise FetchError("invalid_arguments", " ".join(problems), hint) from None


class _Listing(BaseModel):
    links: list[ListedLink] = Field(description="Only if the request has `list_links`.")


class Error(BaseModel):
    kind: Kind
    code: str = Field(description="More may be added. Now: " + ", ".join(KINDS))
    message: str
    hint: str = Field(description="What would unblock it.")
    retryable: bool
    retry_after: float | None = Field(description="Seconds.")
    url: str | None
    http_status: int | None = Field(description="The site's status, if it answered.")
    attempts: int


class Failure(BaseModel):
    status: Literal["error"]
    error: Error


def openapi(*, authenticated: bool) -> dict[str, Any]:
    _, schemas = models_json_schema(
        [
            (FetchRequest, "validation"),
            (Evidence, "serialization"),
            (Failure, "serialization"),
            (_Listing, "serialization"),
        ],
        ref_template="#/components/schemas/{model}",
    )
    # The list is no field of the library's `Evidence`, because a result has it only on request.
    schemas["$defs"]["Evidence"]["properties"] |= schemas["$defs"].pop(_Listing.__name__)["properties"]
    causes = [*STATUS_BY_KIND.items(), *STATUS_BY_CODE.items()]
    failures = {
        str(status): _json(Failure, ", ".join(cause for cause, other in causes if other == status))
        for status in sorted({status for _, status in causes})
    }
    fetch = {
        "operationId": "fetch",
        "summary": "Fetch one URL as untrusted evidence.",
        "requestBody": {"required": True, **_json(FetchRequest, "What to read.")},
        "responses": {"200": _json(Evidence, "The page. Its content is untrusted."), **failures},
    }
    health = {"operationId": "health", "security": [], "responses": {"200": {"description": "It is up."}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "safefetch", "version": version("safefetch")},
        "paths": {"/v1/fetch": {"post": fetch}, "/healthz": {"get": health}},
        "security": [{"bearer": []}] if authenticated else [],
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _json(model: type[BaseModel], description: str) -> dict[str, Any]:
    schema = {"$ref": f"#/components/schemas/{model.__name__}"}
    return {"description": description, "content": {"application/json": {"schema": schema}}}
