"""The gate as LangChain middleware. It needs the whole of LangChain, which `tools` does not.

LangGraph resumes a call by running it again from the top. Its `interrupt` then returns the answers that
the call has had so far, in order, before it pauses anew. So the gate counts the answers that it has used,
and never takes one that was stored before its question was asked.
"""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, HumanMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.tools import tool as as_tool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.errors import GraphInterrupt, ParentCommand
from langgraph.types import interrupt

from safefetch.agent.approvals import Approval
from safefetch.agent.foreign import Invoke, Output
from safefetch.agent.framework_gate import FrameworkGate, ModelCall, ask_for_a_new_call, details
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run, finish, run_async, run_blocking
from safefetch.integrations import langchain as public
from safefetch.integrations.calls import unfinished

Handler = Callable[[ToolCallRequest], Any]


class GateMiddleware(AgentMiddleware[Any, Any]):
    def __init__(self, gate: FrameworkGate, tools: Sequence[BaseTool | Callable[..., Any]]) -> None:
        self._gate = gate
        self._schemas: dict[str, tuple[BaseTool, dict[str, Any]]] = {}
        theirs = [each if isinstance(each, BaseTool) else as_tool(each) for each in tools]
        self.tools = [*public.tools(gate.chat), *filter(_is_theirs, theirs)]
        self._admit(self.tools)

    def before_agent(self, state: Any, runtime: Any) -> None:
        messages = public._messages(state)
        latest = list(takewhile(_is_from_user, reversed(messages)))
        # A tool can add a "human" message after its result, and the user's own comes after that.
        if len(latest) < len(messages) and isinstance(messages[-len(latest) - 1], ToolMessage):
            latest = latest[:1]
        self._read_results(messages)
        for message in reversed(latest):
            blocks = message.content_blocks
            texts = [block["text"] for block in blocks if block["type"] == "text"]
            self._gate.read_user_message(texts, has_attachments=len(texts) < len(blocks))

    async def abefore_agent(self, state: Any, runtime: Any) -> None:
        self.before_agent(state, runtime)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> Any:
        self._before_reply(request)
        return self._after_reply(handler(request))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> Any:
        self._before_reply(request)
        return self._after_reply(await handler(request))

    def _before_reply(self, request: ModelRequest[Any]) -> None:
        self._gate.start_step()
        self._admit(request.tools)
        self._read_results(public._messages(request.state))

    def _after_reply(self, response: ModelResponse[Any]) -> ModelResponse[Any]:
        # LangChain answers a call that only carries structured output by itself, here.
        answered = {each.tool_call_id for each in response.result if isinstance(each, ToolMessage)}
        self._gate.note_calls(answered)
        self._read_results(response.result)
        replies = (each for each in response.result if isinstance(each, AIMessage))
        calls = [
            _model_call(sent) for reply in replies for sent in reply.tool_calls if sent["id"] not in answered
        ]
        self._gate.note_reply(calls)
        if not calls:
            self._gate.note_handover(False)
        return response

    def wrap_tool_call(self, request: ToolCallRequest, handler: Handler) -> Any:
        if self._is_ours(request):
            return handler(_relayed(request, lambda: finish(self._settle(request, None, run_blocking))))

        def invoke(arguments: dict[str, Any]) -> Output:
            with self._noting_handovers():
                return self._output(handler(_with_arguments(request, arguments)))

        return _message(request, finish(self._settle(request, invoke, run_blocking)))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Handler) -> Any:
        if self._is_ours(request):
            return await handler(_relayed(request, partial(self._settle, request, None, run_async)))

        async def invoke(arguments: dict[str, Any]) -> Output:
            with self._noting_handovers():
                return self._output(await handler(_with_arguments(request, arguments)))

        return _message(request, await self._settle(request, invoke, run_async))

    def _output(self, result: Any) -> Output:
        if isinstance(result, ToolMessage):
            return Output(result, str(result.text), failed=result.status == "error")
        self._gate.note_handover(True)  # A `Command` can add any message, and start any agent with it.
        return Output(result, "")

    @contextmanager
    def _noting_handovers(self) -> Iterator[None]:
        try:
            yield
        except ParentCommand:
            self._gate.note_handover(True)
            raise

    def _is_ours(self, request: ToolCallRequest) -> bool:
        return request.tool is not None and not _is_theirs(request.tool)

    def _admit(self, tools: Sequence[Any]) -> None:
        for tool in filter(_is_theirs, tools):
            if self._schemas.get(tool.name, (None,))[0] is not tool:
                declared = convert_to_openai_function(tool)
                self._schemas[tool.name] = tool, declared.get("parameters", {"properties": {}})
            self._gate.admit(tool.name, tool.description, self._schemas[tool.name][1])

    def _read_results(self, messages: Sequence[Any]) -> None:
        answered: dict[str, None] = {}
        chat = self._gate.chat
        is_worst = chat.untrusted and chat.private
        for message in messages:
            if isinstance(message, ToolMessage):
                answered[message.tool_call_id] = None
            elif isinstance(message, AIMessage):
                for call in message.tool_calls:  # Some models use an id again.
                    answered.pop(call["id"] or "", None)
                if not is_worst and any(
                    each["type"].startswith("server_tool") for each in message.content_blocks
                ):
                    answered["a tool that the provider ran"] = None
            elif isinstance(message, HumanMessage) and not _is_from_user(message):
                answered["a summary, which may stand for any result"] = None
        self._gate.read_results(answered)

    async def _settle(self, request: ToolCallRequest, invoke: Invoke | None, run: Run) -> ToolResult:
        gate, call = self._gate, _model_call(request.tool_call)
        # A resumed run starts here, with no model call before it. A plan may name any of the tools.
        self._admit([*request.runtime.tools, request.tool])
        gate.warn_of_unused_effects()
        self._read_results(public._messages(request.state))
        if public._is_cut_off(request.state):
            gate.note_calls([call.id])
            return unfinished()
        record, waiting, answer = gate.record(call), gate.waiting(call), None
        if waiting or record.paused:
            for _ in range(record.answers):
                interrupt(waiting and _question(call, waiting))
        elif not record.settled:
            gate.update(call, answers=0)
        if waiting:
            answer = self._next_answer(call, waiting)
        while True:
            result = await gate.run(
                call, invoke, run, answer=answer, pauses=lambda raised: isinstance(raised, GraphInterrupt)
            )
            if result.approval is None:
                return result
            # After a retry, answers to the tool or to other middleware may lie between ours, uncounted.
            if record.settled:
                gate.update(call, approval=None)
                gate.chat.withdraw(result.approval.id)
                return ask_for_a_new_call(result.approval)
            # This ends by pausing the run. A yes that is already stored was given to another question.
            while answer := self._next_answer(call, result.approval):
                pass

    def _next_answer(self, call: ModelCall, approval: Approval) -> bool:
        answer = interrupt(_question(call, approval))
        self._gate.update(call, answers=self._gate.record(call).answers + 1)
        return answer is True or (isinstance(answer, Mapping) and answer.get("type") == "approve")


def _is_theirs(tool: object) -> bool:
    """A provider's own tools are dicts. The provider runs them, so no gate here can stop them."""
    return isinstance(tool, BaseTool) and not isinstance(tool, public._ToolWithState)


def _is_from_user(message: object) -> bool:
    """LangChain marks the "human" messages that it writes itself, such as a summary of the chat."""
    return isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs


def _model_call(sent: ToolCall) -> ModelCall:
    return ModelCall(sent["id"] or "", sent["name"], sent["args"])


def _question(call: ModelCall, approval: Approval) -> dict[str, Any]:
    """The same shape as LangChain's own question about one call."""
    head = {"type": "tool_approval", "tool_call_id": call.id, "name": call.name, "args": approval.arguments}
    return head | details(approval)


def _with_arguments(request: ToolCallRequest, arguments: dict[str, Any]) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": arguments})


def _message(request: ToolCallRequest, result: ToolResult) -> Any:
    if result.value is not None:
        return result.value
    call = request.tool_call
    return ToolMessage(result.text, name=call["name"], tool_call_id=call["id"], status="error")


def _relayed(request: ToolCallRequest, settle: Callable[[], Any]) -> ToolCallRequest:
    """A call of the conversation's own tool still goes through LangChain, so that it is traced."""
    assert request.tool is not None
    declared = {"name": request.tool.name, "description": "", "args_schema": request.tool.args_schema}
    return request.override(tool=_Relay(**declared, handle_tool_error=True, settle=settle))


class _Relay(public._ToolWithState):
    settle: Callable[[], Any]

    def _run(self, /, **_arguments: Any) -> str:
        return public._output(self.settle())

    async def _arun(self, /, **_arguments: Any) -> str:
        settling: Awaitable[ToolResult] = self.settle()
        return public._output(await settling)
