"""Asking the user for approval through the MCP client. How depends on the protocol's revision.

- Before revision 2026-07-28, we send the client a request while the call waits, and read its reply.
- From that revision on, the call ends with `input_required`, and the client repeats it with the answer
  and our `requestState`. That is the approval's id, which the SDK seals so that it is valid only with
  the same call (see `create_server`).

A model writes only a call's name and arguments. No answer is read from those, so it cannot forge one.
Either way, an approval runs the frozen copy of the call, once.
"""

from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from safefetch.agent.approvals import Approval
from safefetch.agent.conversation import Conversation
from safefetch.agent.results import ToolResult
from safefetch.errors import FetchError

Context = ServerRequestContext[Any, Any]

_KEY = "approval"
_FIELD = "allow"
_SITE_FIELD = "allow_site"


async def call_and_ask(
    chat: Conversation,
    ctx: Context,
    params: types.InputResponseRequestParams,
    name: str,
    arguments: dict[str, Any],
) -> ToolResult | types.InputRequiredResult:
    answer = (params.input_responses or {}).get(_KEY)
    if params.request_state is not None and isinstance(answer, types.ElicitResult):
        result = await _settle(chat, params.request_state, answer)
    else:
        result = await chat.acall(name, arguments)
    # An approved fetch asks again if it is redirected to a sensitive origin.
    while approval := result.approval:
        if not _shows_forms(ctx):
            return _unasked(chat, approval)
        if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
            form = types.ElicitRequestFormParams(
                message=_question(approval), requested_schema=_form(approval)
            )
            requests: types.InputRequests = {_KEY: types.ElicitRequest(params=form)}
            return types.InputRequiredResult(input_requests=requests, request_state=approval.id)
        result = await _ask_now(chat, ctx, approval)
    return result


def _shows_forms(ctx: Context) -> bool:
    capabilities = ctx.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    # A client that names neither mode is from before the protocol had modes, when forms were the only kind.
    return modes is not None and (modes.form is not None or modes.url is None)


def _question(approval: Approval) -> str:
    return f"Allow this call?\n\n{approval.preview}"


def _form(approval: Approval) -> dict[str, Any]:
    # Some clients accept a form with no fields without showing it to anyone.
    fields = {_FIELD: {"type": "boolean", "title": "Allow this call", "default": False}}
    if approval.site:
        fields[_SITE_FIELD] = {
            "type": "boolean",
            "title": f"Also allow all of {approval.site}",
            "description": "This holds for all of your chats until the server restarts. "
            "The model could send that site anything that it knows.",
            "default": False,
        }
    return {"type": "object", "properties": fields, "required": [_FIELD]}


async def _ask_now(chat: Conversation, ctx: Context, approval: Approval) -> ToolResult:
    try:
        answer = await ctx.session.elicit_form(_question(approval), _form(approval), ctx.request_id)
    except (MCPError, ValidationError):
        return _unasked(chat, approval)
    except BaseException:
        chat.withdraw(approval.id)
        raise
    return await _settle(chat, approval.id, answer)


async def _settle(chat: Conversation, approval_id: str, answer: types.ElicitResult) -> ToolResult:
    # Dismissing counts as rejecting, so that a model cannot wear the user down with questions.
    filled_in = answer.content or {}
    allowed = filled_in.get(_FIELD) if answer.action == "accept" else False
    approval = next((waiting for waiting in chat.pending if waiting.id == approval_id), None)
    if allowed is True:
        if approval and approval.site and filled_in.get(_SITE_FIELD) is True:
            chat.allow_site(approval.site)
        return await chat.aapprove(approval_id)
    if allowed is False:
        return chat.reject(approval_id)
    # The client accepted the form without filling it in, so nobody is known to have seen it.
    return _unasked(chat, approval) if approval else chat.withdraw(approval_id)


def _unasked(chat: Conversation, approval: Approval) -> ToolResult:
    chat.withdraw(approval.id)
    remedy = "list trusted URLs under open_prefixes" if approval.site else "review the tool's declared effect"
    error = FetchError(
        "approval_required",
        f"Not run: it needs the user's approval because {approval.reason} (rule {approval.rule}), "
        "and this client could not ask for it.",
        "Do not seek another way to do it. Tell the user, who can use a client that shows elicitation forms, "
        f"or {remedy} in the server's policy.",
    )
    return ToolResult.failure(error)
