"""The MCP handlers. They use the SDK's low-level server, because the conversation validates arguments."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from mcp import MCPError, stdio_server, types
from mcp.server import NotificationOptions, Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity

from safefetch.agent.conversation import Conversation
from safefetch.agent.fetch_tool import FETCH
from safefetch.agent.results import ToolResult
from safefetch.errors import FetchError
from safefetch.integrations.mcp.declarations import (
    FETCH_PROMPT,
    added_by_host,
    declare,
    fetch_arguments,
    warning_about,
)
from safefetch.integrations.mcp.elicitation import Context, call_and_ask
from safefetch.policy.models import Policy

if TYPE_CHECKING:
    from safefetch.fetching.fetcher import AsyncFetcher

WINDOW_SECONDS = 600
SNAPSHOT_SECONDS = 300

ChatFor = Callable[[Context], Conversation]


def shared_conversation(
    policy: Policy,
    *,
    private: bool = False,
    fetcher: "AsyncFetcher | None" = None,
    audit_log: str | None = None,
    plans: bool = False,
) -> Conversation:
    """One state for all the chats behind a client, which the protocol does not let us tell apart.

    Limits therefore count within a sliding window of time, and nothing that a client sends resets them.
    """
    chat = Conversation(
        private=private,
        policy=policy,
        fetcher=fetcher,
        audit_log=audit_log,
        plans=plans,
        window=WINDOW_SECONDS,
        snapshot_ttl=SNAPSHOT_SECONDS,
    )
    if private or policy.credentials or any(host.confidential for host in policy.network.private_hosts):
        # We see nothing of what the model has read through other servers, so we assume the worst.
        chat.mark_private()
        chat.mark_untrusted()
    return chat


def create_server(chat: Conversation | ChatFor) -> Server[Any]:
    """A server with all of a conversation's tools. A function in its place picks one for each request."""
    chat_for: ChatFor = chat if callable(chat) else lambda _: chat
    server: Server[Any] = Server(
        "safefetch",
        version=version("safefetch"),
        # No argument travels in a header, so the SDK need not list the tools before each call over HTTP.
        get_tool_input_schema=lambda _: None,
        on_list_tools=partial(_list_tools, chat_for),
        on_call_tool=partial(call_tool, chat_for),
        on_list_prompts=_list_prompts,
        on_get_prompt=partial(_get_prompt, chat_for),
    )
    # Seals `requestState` to the method, name and arguments, under a key that only this process has.
    server.middleware.append(
        RequestStateBoundary(RequestStateSecurity.ephemeral(), default_audience=server.name)
    )
    return server


async def serve_stdio(server: Server[Any]) -> None:
    """Serve until stdin closes. Meanwhile the SDK sends whatever else is written to stdout to stderr."""
    # The SDK announces changes to newer clients if this handler exists. Older clients are told the same.
    changes = NotificationOptions(
        tools_changed=server.get_request_handler("subscriptions/listen") is not None
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options(changes))


async def _list_tools(chat_for: ChatFor, ctx: Context, _params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[declare(tool) for tool in chat_for(ctx).tools])


async def call_tool(
    chat_for: ChatFor, ctx: Context, params: types.CallToolRequestParams
) -> types.CallToolResult | types.InputRequiredResult:
    chat, sent = chat_for(ctx), params.arguments or {}
    ignored = next((added_by_host(tool, sent) for tool in chat.tools if tool.name == params.name), [])
    arguments = {name: value for name, value in sent.items() if name not in ignored}
    try:
        arguments = fetch_arguments(arguments) if params.name == FETCH.name else arguments
        result = await call_and_ask(chat, ctx, params, params.name, arguments)
    except FetchError as error:
        result = ToolResult.failure(error)
    if isinstance(result, types.InputRequiredResult):
        return result
    if result.error and result.error.code == "unknown_tool":  # the specification makes this a protocol error
        raise MCPError(types.INVALID_PARAMS, str(result.error))
    # Send `content` and no `structuredContent`. Clients that prefer the second fall back to the first.
    # Given both, they would hide the page or show it twice.
    return types.CallToolResult(
        content=[types.TextContent(text=result.text), *warning_about(ignored)], is_error=not result.ok
    )


async def _list_prompts(_ctx: Context, _params: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[FETCH_PROMPT])


async def _get_prompt(
    chat_for: ChatFor, ctx: Context, params: types.GetPromptRequestParams
) -> types.GetPromptResult | types.InputRequiredResult:
    url = (params.arguments or {}).get("url")
    if params.name != FETCH_PROMPT.name or not url:
        raise MCPError(types.INVALID_PARAMS, "The one prompt is `fetch`, and it needs a `url`.")
    # The prompt passes the gate like a tool call, since we cannot check that a person chose it.
    result = await call_and_ask(chat_for(ctx), ctx, params, FETCH.name, {"url": url})
    if isinstance(result, types.InputRequiredResult):
        return result
    return types.GetPromptResult(
        messages=[types.PromptMessage(role="user", content=types.TextContent(text=result.text))]
    )
