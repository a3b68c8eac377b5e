"""The gateway's side towards the host: the list of tools, calls, and notice of changes."""

from contextlib import suppress
from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from safefetch.agent.arguments import read_arguments
from safefetch.agent.fetch_tool import FETCH
from safefetch.agent.foreign import Output, invoking
from safefetch.agent.plans import PLAN, PlanArguments
from safefetch.agent.results import ToolResult
from safefetch.errors import FetchError
from safefetch.integrations.mcp.declarations import added_by_host, declare, warning_about
from safefetch.integrations.mcp.elicitation import Context, call_and_ask
from safefetch.integrations.mcp.gateway.catalogue import Catalogue, ServedTool
from safefetch.integrations.mcp.gateway.progress import relay_progress
from safefetch.integrations.mcp.gateway.schema_time import refusal_if_slow
from safefetch.integrations.mcp.gateway.translation import declare_served, for_gate, for_host
from safefetch.integrations.mcp.server import call_tool, create_server

Answer = types.CallToolResult | types.InputRequiredResult


def create_gateway(catalogue: Catalogue) -> Server[Any]:
    handlers = _Handlers(catalogue)
    catalogue.on_listed = handlers.announce_change
    server = create_server(catalogue.chat)
    server.add_request_handler("tools/list", types.PaginatedRequestParams, handlers.list_tools)
    server.add_request_handler("tools/call", types.CallToolRequestParams, handlers.call_tool)
    server.add_request_handler(
        "subscriptions/listen", types.SubscriptionsListenRequestParams, ListenHandler(handlers.changes)
    )
    return server


class _Handlers:
    def __init__(self, catalogue: Catalogue) -> None:
        self.changes = InMemorySubscriptionBus()
        self._catalogue = catalogue
        self._chat = catalogue.chat
        self._names_the_host_knows: list[str] | None = None
        self._older_host: ServerSession | None = None
        """A host from before revision 2026-07-28, which is told of changes without subscribing."""

    async def list_tools(self, ctx: Context, _params: object) -> types.ListToolsResult:
        await self._catalogue.refresh()
        modern = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
        served = [declare_served(tool, modern=modern) for tool in self._catalogue.available()]
        self._names_the_host_knows = [tool.name for tool in served]
        self._older_host = None if modern else ctx.session
        return types.ListToolsResult(tools=[*map(declare, self._chat.tools), *served])

    async def announce_change(self) -> None:
        if self._names_the_host_knows is None:
            return
        names = [tool.gated.name for tool in self._catalogue.available()]
        if names != self._names_the_host_knows:
            self._names_the_host_knows = names
            await self.changes.publish(ToolsListChanged())
            if self._older_host:
                await self._older_host.send_tool_list_changed()

    async def call_tool(self, ctx: Context, params: types.CallToolRequestParams) -> Answer:
        if params.name == PLAN.name:
            await self._catalogue.wait_for_start()  # A plan names other servers' tools.
            if refusal := refusal_if_slow(lambda: self._check_plan(params.arguments or {})):
                return _failed(ToolResult.failure(refusal))
        elif params.name != FETCH.name and (tool := await self._catalogue.find(params.name)):
            return await self._forward(ctx, params, tool)
        return await call_tool(lambda _: self._chat, ctx, params)

    def _check_plan(self, sent: dict[str, Any]) -> None:
        plan = PLAN.freeze("", read_arguments({"calls": sent.get("calls")}))
        for call in PlanArguments.model_validate_json(plan.arguments).calls:
            if tool := self._catalogue.tools.get(call.tool.strip()):
                with suppress(FetchError):
                    tool.gated.pin(call.arguments or {})

    async def _forward(self, ctx: Context, params: types.CallToolRequestParams, tool: ServedTool) -> Answer:
        sent = params.arguments or {}
        ignored = added_by_host(tool.gated, sent)
        arguments = {name: value for name, value in sent.items() if name not in ignored}
        result = await self._pass_gate(ctx, params, tool, arguments)
        if isinstance(result, types.InputRequiredResult):
            return result
        if isinstance(result.value, types.ErrorData):
            raise MCPError.from_error_data(result.value)
        if isinstance(result.value, types.CallToolResult):
            answer = for_host(result.value, modern=ctx.protocol_version in MODERN_PROTOCOL_VERSIONS)
        else:
            answer = _failed(result)
        answer.content = [*answer.content, *warning_about(ignored)]
        return answer

    async def _pass_gate(
        self, ctx: Context, params: types.CallToolRequestParams, tool: ServedTool, arguments: dict[str, Any]
    ) -> ToolResult | types.InputRequiredResult:
        upstream, name = tool.upstream, tool.definition.name
        on_progress = relay_progress(ctx, self._chat, tool) if "progress_token" in (ctx.meta or {}) else None

        async def invoke(frozen: dict[str, Any]) -> Output:
            return for_gate(await upstream.call(name, frozen, on_progress))

        # Nobody is asked about a call that cannot run. An answer to an earlier question must still settle it.
        if params.request_state is None and (refusal := upstream.withholds(name)):
            return ToolResult.failure(refusal)
        if refusal := refusal_if_slow(lambda: tool.gated.freeze("", read_arguments(arguments))):
            return ToolResult.failure(refusal)
        with invoking(params.name, invoke):
            return await call_and_ask(self._chat, ctx, params, params.name, arguments)


def _failed(result: ToolResult) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=True)
