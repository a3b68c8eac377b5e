"""The gate in the OpenAI Agents SDK: copies of the agents, with hooks that read what the model is given."""

import copy
import weakref
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from typing import Any

from agents import Agent, AgentHooks, Handoff, RunContextWrapper, Tool, ToolSearchTool

from safefetch.agent.framework_gate import FrameworkGate, ModelCall
from safefetch.integrations import openai_agents as public
from safefetch.integrations._openai_agents_tools import gated, is_gated

_OWN_HOOKS = ("on_start", "on_llm_start", "on_llm_end")


class Protector:
    def __init__(self, gate: FrameworkGate) -> None:
        self._gate = gate
        self._copies: dict[int, tuple[Agent[Any], Agent[Any]]] = {}
        """Each agent and its copy, by the agent's identity. Handoffs can go round in a circle."""
        self._handoffs: list[Handoff[Any, Any]] = []
        self._yet_to_list: set[str] = set()
        """The agents whose MCP servers have not listed their tools."""

    def protect(self, agent: Agent[Any]) -> Agent[Any]:
        protected = self._copy(agent)
        self._yet_to_list = {each.name for each, _ in self._copies.values() if each.mcp_servers}
        if not self._yet_to_list:
            self._gate.warn_of_unused_effects()
        return protected

    def _copy(self, agent: Agent[Any]) -> Agent[Any]:
        if id(agent) in self._copies:
            return self._copies[id(agent)][1]
        if isinstance(agent.hooks, _Hooks):
            raise ValueError(f"The agent {agent.name} is already protected. Pass the original.")
        if getattr(agent, "capabilities", None):
            raise ValueError(
                f"The agent {agent.name} gets tools from its sandbox, which the gate cannot stop"
            )
        theirs = (tool for tool in agent.tools if not isinstance(tool, public._OwnTool))
        tools = self.gate_tools([*public.tools(self._gate.chat), *theirs])
        protected = agent.clone(tools=tools, handoffs=[], hooks=_Hooks(self, agent.hooks))
        protected.__class__ = _with_gated_servers(agent.__class__)  # type: ignore[arg-type]
        self._copies[id(agent)] = agent, protected
        protected.handoffs = [
            self._copy(each) if isinstance(each, Agent) else self._handoff(each) for each in agent.handoffs
        ]
        return protected

    def _handoff(self, handoff: Handoff[Any, Any]) -> Handoff[Any, Any]:
        async def hand_off(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            return self._copy(await handoff.on_invoke_handoff(context, arguments))

        protected = copy.copy(handoff)
        protected.on_invoke_handoff = hand_off
        self._handoffs.append(protected)
        # The SDK follows this reference to find the agents of a saved run.
        if isinstance(target := handoff._agent_ref and handoff._agent_ref(), Agent):
            protected._agent_ref = weakref.ref(self._copy(target))
        return protected

    def gate_tools(self, tools: Sequence[Tool]) -> list[Tool]:
        """A tool search only finds the agent's other tools, so it needs no gate."""
        return [tool if isinstance(tool, ToolSearchTool) else gated(self._gate, tool) for tool in tools]

    def start_turn(self, agent: Agent[Any], server_tools: Sequence[Tool]) -> list[Tool]:
        """Refuse an agent that has gained an ungated way out, and gate the tools of its servers."""
        added = [
            tool.name for tool in agent.tools if not (is_gated(tool) or isinstance(tool, ToolSearchTool))
        ]
        added += [
            each.name if isinstance(each, Agent) else each.agent_name
            for each in agent.handoffs
            if not (isinstance(getattr(each, "hooks", None), _Hooks) or each in self._handoffs)
        ]
        if added:
            raise ValueError(f"{agent.name} got {', '.join(added)} after protect(). Add them before it.")
        self._gate.start_step()
        tools = self.gate_tools(server_tools)
        self._yet_to_list.discard(agent.name)
        if not self._yet_to_list:
            self._gate.warn_of_unused_effects()
        return tools

    def read_input(self, context: Any) -> None:
        # An agent also starts after a handoff or a pause, when the run's input is no new message.
        is_new = context.usage.requests == 0
        latest = takewhile(lambda item: item.get("role") == "user", reversed(context.turn_input))
        for content in reversed([item["content"] for item in latest]):
            parts = [{"type": "input_text", "text": content}] if isinstance(content, str) else content
            texts = [part["text"] for part in parts if part.get("type") == "input_text"]
            self._gate.read_user_message(texts if is_new else (), has_attachments=len(texts) < len(parts))

    def read_reply(self, items: Sequence[Any]) -> None:
        self.read_results([{"type": item.type} for item in items])
        calls = [
            ModelCall(item.call_id, ".".join(filter(None, (item.namespace, item.name))), item.arguments)
            for item in items
            if item.type == "function_call"
        ]
        # `start_turn` has made sure that each is a gated tool or a handoff.
        self._gate.note_calls(call.id for call in calls)
        self._gate.note_reply(calls)

    def read_results(self, items: Sequence[Any]) -> None:
        self._gate.read_results(
            item.get("call_id") or "a tool that the provider ran"
            for item in items
            if (kind := item.get("type") or "").endswith(("_call", "_output"))
            and kind not in ("function_call", "tool_search_call", "tool_search_output")
        )


class _Hooks(AgentHooks[Any]):
    """Passes every event on to the agent's own hooks."""

    def __init__(self, protector: Protector, inner: Any) -> None:
        self.protector = protector
        self._inner = inner or AgentHooks()
        for name in dir(AgentHooks()):
            if name.startswith("on_") and name not in _OWN_HOOKS:
                setattr(self, name, getattr(self._inner, name))

    async def on_start(self, context: Any, agent: Any) -> None:
        self.protector.read_input(context)
        await self._inner.on_start(context, agent)

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, input_items: Any) -> None:
        self.protector.read_results(input_items)
        await self._inner.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        self.protector.read_reply(response.output)
        await self._inner.on_llm_end(context, agent, response)


@cache
def _with_gated_servers(base: type[Agent[Any]]) -> type[Agent[Any]]:
    """The SDK lists an MCP server's tools anew at each turn, and has no hook for that but this method."""

    async def get_mcp_tools(self: Agent[Any], run_context: RunContextWrapper[Any]) -> list[Tool]:
        if not isinstance(self.hooks, _Hooks):
            raise ValueError("The hooks of a protected agent were replaced. Set them before protect().")
        return self.hooks.protector.start_turn(self, await base.get_mcp_tools(self, run_context))

    return type(base.__name__, (base,), {"get_mcp_tools": get_mcp_tools})
