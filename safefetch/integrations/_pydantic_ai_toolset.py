"""The gate as a Pydantic AI toolset that wraps the host's own."""

import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import ValidationError
from pydantic_ai import (
    AbstractToolset,
    ApprovalRequired,
    CombinedToolset,
    FunctionToolset,
    ModelRequest,
    ModelResponse,
    ModelRetry,
    RunContext,
    TextContent,
    Tool,
    ToolCallPart,
    ToolDefinition,
    ToolFailed,
    ToolReturn,
    ToolsetTool,
    UserError,
    UserPromptPart,
    WrapperToolset,
)

from safefetch.agent.foreign import Output
from safefetch.agent.framework_gate import FrameworkGate, ModelCall, details
from safefetch.agent.function_tool import as_text
from safefetch.agent.running import run_async
from safefetch.integrations import pydantic_ai as public
from safefetch.integrations.calls import unfinished

_RESULTS = ("tool-return", "retry-prompt", "builtin-tool-return")
_OUTPUT_TAKEN = "Final result processed."  # what Pydantic AI answers to a structured output


@dataclass(kw_only=True)
class _GatedTool(ToolsetTool[Any]):
    """It takes any arguments, so that the gate judges the ones that the tool's own validator then gets."""

    inner: ToolsetTool[Any]


@dataclass
class GatedToolset(WrapperToolset[Any]):
    gate: FrameworkGate
    own_names: frozenset[str]

    @classmethod
    def around(
        cls, gate: FrameworkGate, tools: Sequence[Tool[Any] | AbstractToolset[Any] | Callable[..., Any]]
    ) -> Self:
        tools = [tools] if isinstance(tools, AbstractToolset) else tools
        toolsets: list[AbstractToolset[Any]] = [each for each in tools if isinstance(each, AbstractToolset)]
        toolsets.append(FunctionToolset([each for each in tools if not isinstance(each, AbstractToolset)]))
        # Other toolsets list their tools only during a run.
        for functions in (each for each in toolsets if isinstance(each, FunctionToolset)):
            for tool in functions.tools.values():
                if tool.prepare is None:
                    _admit(gate, tool.tool_def)
        own = FunctionToolset(public.tools(gate.chat))
        return cls(CombinedToolset([own, *toolsets]), gate, frozenset(own.tools))

    async def for_run(self, ctx: RunContext[Any]) -> AbstractToolset[Any]:
        for prompt in _prompts(ctx):
            items = [prompt] if isinstance(prompt, str) else list(prompt)
            items = [item for item in items if getattr(item, "kind", None) != "cache-point"]
            texts = [getattr(item, "content", item) for item in items if isinstance(item, str | TextContent)]
            self.gate.read_user_message(map(str, texts), has_attachments=len(texts) < len(items))
        return await super().for_run(ctx)

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await super().get_tools(ctx)
        for name in tools.keys() - self.own_names:
            _admit(self.gate, tools[name].tool_def)
        self.gate.start_step()
        self.gate.warn_of_unused_effects()
        self._read_results(ctx)
        unchecked: Any = public._AlwaysValid()
        return {
            name: _GatedTool(
                toolset=tool.toolset,
                # The gate asks in such a tool's place, so that one answer runs it only once.
                tool_def=replace(tool.tool_def, kind="function") if _asks(tool) else tool.tool_def,
                max_retries=tool.max_retries,
                args_validator=unchecked,
                inner=tool,
            )
            for name, tool in tools.items()
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        assert isinstance(tool, _GatedTool)
        call, is_own = ModelCall(ctx.tool_call_id or "", name, tool_args), name in self.own_names
        self._read_results(ctx)
        self._read_reply(ctx)
        if not public._reply_finished(ctx):
            self.gate.note_calls([call.id])
            raise ToolFailed(unfinished().text)
        if not is_own:
            _admit(self.gate, tool.tool_def)

        # A yes to the gate does not answer a question that the tool has yet to ask.
        has_its_yes = _asks(tool.inner) or (ctx.tool_call_approved and self.gate.record(call).paused)
        own = ctx if has_its_yes == ctx.tool_call_approved else replace(ctx, tool_call_approved=has_its_yes)

        async def invoke(arguments: dict[str, Any]) -> Output:
            inner = replace(tool.inner, tool_def=replace(tool.tool_def, kind=tool.inner.tool_def.kind))
            value = await self.wrapped.call_tool(name, await _validated(inner, arguments, own), own, inner)
            return Output(value, as_text(value.return_value if isinstance(value, ToolReturn) else value))

        result = await self.gate.run(
            call,
            None if is_own else invoke,
            run_async,
            answer=ctx.tool_call_approved or None,
            must_ask=_asks(tool.inner),
            pauses=lambda raised: isinstance(raised, ApprovalRequired),
        )
        if result.approval:
            raise ApprovalRequired(metadata=details(result.approval))
        if not result.ok:
            # A second ModelRetry in a row would end the run. The conversation limits repeats itself.
            raise ToolFailed(result.text)
        return result.text if is_own else result.value

    def _read_reply(self, ctx: RunContext[Any]) -> None:
        """Only the first call of a reply finds the others unnoted, so none has ended by then."""
        last = ctx.messages[-1] if ctx.messages else None
        if isinstance(last, ModelResponse):
            calls = (ModelCall(sent.tool_call_id, sent.tool_name, sent.args) for sent in last.tool_calls)
            self.gate.note_reply(call for call in calls if self.gate.knows(call.name))

    def _read_results(self, ctx: RunContext[Any]) -> None:
        answered: dict[str, None] = {}
        parts: list[Any] = [part for message in ctx.messages for part in message.parts]
        for part in parts:
            if isinstance(part, ToolCallPart):  # Some models use an id again.
                answered.pop(part.tool_call_id, None)
            elif part.part_kind in _RESULTS and part.tool_name and not _is_frameworks_own(part):
                answered[part.tool_call_id if self.gate.knows(part.tool_name) else "an ungated tool"] = None
        self.gate.read_results(answered)


def _asks(tool: ToolsetTool[Any]) -> bool:
    return tool.tool_def.kind == "unapproved"


def _is_frameworks_own(result: Any) -> bool:
    """Whether Pydantic AI wrote this result without running a tool."""
    cause = getattr(getattr(result, "retry", None), "cause", None)
    if cause == "unknown_tool" or (
        cause == "validation_error" and result.tool_name.startswith("final_result")
    ):
        return True
    return isinstance(result.content, str) and result.content == _OUTPUT_TAKEN


def _admit(gate: FrameworkGate, definition: ToolDefinition) -> None:
    if definition.kind == "external":
        raise UserError(f"{definition.name} runs outside the agent, so the gate cannot stop it")
    gate.admit(definition.name, definition.description or "", definition.parameters_json_schema)


def _prompts(ctx: RunContext[Any]) -> list[Any]:
    """What starts the run. A chat interface passes it as the last request of the history."""
    if ctx.prompt is not None:
        return [ctx.prompt]
    last = ctx.messages[-1] if ctx.messages else None
    # Beside a tool's result, a "user" part holds further content from that tool.
    if not isinstance(last, ModelRequest) or any(part.part_kind in _RESULTS for part in last.parts):
        return []
    return [part.content for part in last.parts if isinstance(part, UserPromptPart)]


async def _validated(
    tool: ToolsetTool[Any], arguments: dict[str, Any], ctx: RunContext[Any]
) -> dict[str, Any]:
    try:
        values: dict[str, Any] = tool.args_validator.validate_json(
            json.dumps(arguments), context=ctx.validation_context
        )
    except ValidationError as error:
        raise ModelRetry(error.json(include_url=False, include_context=False)) from error
    if tool.args_validator_func and inspect.isawaitable(checking := tool.args_validator_func(ctx, **values)):
        await checking
    return values
