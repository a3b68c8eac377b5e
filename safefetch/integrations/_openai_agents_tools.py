"""One of the OpenAI Agents SDK's tools, behind the gate.

The SDK asks `needs_approval` before it starts any call of a reply, and cannot pause a call that has begun.
A question that arises only then, as for a redirect, is kept. The model is told to make the call again,
and the run pauses at that.
"""

import copy
import inspect
import json
from typing import Any

from agents import FunctionTool, RunContextWrapper, Tool
from agents.agent_tool_state import get_agent_tool_state_scope, peek_agent_tool_run_result
from agents.tool_context import ToolContext

from safefetch.agent.arguments import Arguments
from safefetch.agent.foreign import Output
from safefetch.agent.framework_gate import FrameworkGate, ModelCall, ask_for_a_new_call
from safefetch.agent.function_tool import as_text
from safefetch.agent.results import ToolResult
from safefetch.agent.running import run_async
from safefetch.integrations import openai_agents as public
from safefetch.integrations.calls import unfinished


def gated(gate: FrameworkGate, tool: Tool) -> FunctionTool:
    if not isinstance(tool, FunctionTool):
        raise ValueError(f"{type(tool).__name__} is not a function tool, so the gate cannot stop its calls")
    guard, protected = _Guard(gate, tool), copy.copy(tool)
    protected.on_invoke_tool = guard.invoke
    # Given a function here, the SDK pauses for any arguments that are not JSON. A read has no need of one.
    if guard.effect != "read" or tool.name == "plan" or tool.needs_approval:
        protected.needs_approval = guard.needs_approval
    return protected


def is_gated(tool: Tool) -> bool:
    return isinstance(getattr(getattr(tool, "on_invoke_tool", None), "__self__", None), _Guard)


class _Guard:
    def __init__(self, gate: FrameworkGate, tool: FunctionTool) -> None:
        self._gate = gate
        self._tool = tool
        self._is_own = isinstance(tool, public._OwnTool)
        self._name = tool.qualified_name
        self._schema = copy.deepcopy(tool.params_json_schema)
        if tool.strict_json_schema:
            _undo_strictness(self._schema)
        self.effect = self._admit()

    def _admit(self) -> str:
        if self._is_own:
            return next(each.effect for each in self._gate.chat.tools if each.name == self._name)
        return self._gate.admit(self._name, self._tool.description, self._schema).effect

    def _call(self, call_id: str, sent: Arguments) -> ModelCall:
        self._admit()
        # The SDK shows no history to a call that it resumes, so a lost state can be told only by its id.
        self._gate.require_seen(call_id)
        return ModelCall(call_id, self._name, sent)

    async def needs_approval(
        self, context: RunContextWrapper[Any], sent: dict[str, Any], call_id: str
    ) -> bool:
        gate, call = self._gate, self._call(call_id, sent)
        if self._is_always_approved(context):
            return False
        if kept := gate.waiting(_kept(call)):
            gate.update(_kept(call), approval=None)
            gate.update(call, approval=kept.id)
        tool_asks = await self._tool_asks(context, sent, call_id)
        return bool(await gate.ask_ahead(call, run_async, must_ask=tool_asks)) or tool_asks

    async def _tool_asks(self, context: RunContextWrapper[Any], sent: dict[str, Any], call_id: str) -> bool:
        rule = self._tool.needs_approval
        if not callable(rule):
            return bool(rule)
        # As in the SDK, the tool's rule is not trusted with values that validation would still change.
        prepare = getattr(self._tool.on_invoke_tool, "prepare_arguments", None)
        if (prepared := prepare and prepare(json.dumps(sent), self._tool.name)) and not prepared.unchanged:
            return True
        verdict = rule(context, sent, call_id)
        return bool(await verdict if inspect.isawaitable(verdict) else verdict)

    def _is_always_approved(self, context: RunContextWrapper[Any]) -> bool:
        """Whether the host passed `always_approve`, which covers even a call that nobody has made."""
        return context.is_tool_approved(self._name, "no such call") is True

    async def invoke(self, context: ToolContext[Any], sent: str) -> Any:
        gate, call = self._gate, self._call(context.tool_call_id, sent)
        if not public._is_finished(context):
            return _refusal(context, unfinished())
        always = self._is_always_approved(context)
        if always and self.effect != "destructive":
            await gate.ask_ahead(call, run_async)

        async def run_tool(arguments: dict[str, Any]) -> Output:
            value = await self._tool.on_invoke_tool(context, json.dumps(arguments, ensure_ascii=False))
            return Output(value, as_text(value))

        result = await gate.run(
            call,
            None if self._is_own else run_tool,
            run_async,
            answer=context.is_tool_approved(self._name, call.id),
            pauses=lambda raised: raised is None and _inner_agent_has_paused(context),
        )
        if result.ok:
            return result.text if self._is_own else result.value
        if result.approval is None:
            return _refusal(context, result)
        gate.update(call, approval=None)
        if always:  # The SDK will not pause for this tool again.
            return _refusal(context, gate.chat.withdraw(result.approval.id))
        gate.update(_kept(call), approval=result.approval.id)
        return _refusal(context, ask_for_a_new_call(result.approval))


def _refusal(context: ToolContext[Any], result: ToolResult) -> str:
    # This is how the SDK marks its own error texts, which need not fit the tool's output schema.
    vars(context)["_function_tool_default_failure_handled"] = True
    return result.text


def _inner_agent_has_paused(context: ToolContext[Any]) -> bool:
    """An agent that runs as a tool returns when it pauses, and is called again to go on."""
    scope = get_agent_tool_state_scope(context)
    inner_run = context.tool_call and peek_agent_tool_run_result(context.tool_call, scope_id=scope)
    return bool(getattr(inner_run, "interruptions", None))


def _undo_strictness(node: Any) -> None:
    """A strict schema requires even what has a default, but the tool does not, and not all models obey."""
    if isinstance(node, dict) and isinstance(node.get("required"), list) and "properties" in node:
        optional = {
            name
            for name, child in node["properties"].items()
            if isinstance(child, dict) and ("default" in child or {"type": "null"} in child.get("anyOf", ()))
        }
        node["required"] = [name for name in node["required"] if name not in optional]
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        _undo_strictness(child)


def _kept(call: ModelCall) -> ModelCall:
    """Stands for the model's next call with the same arguments, whose id is not known yet."""
    return call._replace(id=f"again {call.request}")
