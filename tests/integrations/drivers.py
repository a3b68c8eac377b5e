"""Each framework's own agent loop behind the gate, with a scripted model, driven in one way.

Every `start` and `resume` builds its agent anew. Only the bytes in `Outcome.saved` pass from one to the next.
"""

import asyncio
import json
import pickle
from dataclasses import dataclass, field


@dataclass
class Outcome:
    questions: dict
    """The text of each question that the run has paused for, by the call's id."""
    results: dict
    """The text that the model was last given for each call, by its id."""
    saved: bytes = field(repr=False)


class Driver:
    """`turns` has the model's replies, each a list of (id, name, arguments). An empty one ends a run."""

    is_cut_off = False

    def __init__(self, chat, tools, effects, turns, **options):
        self.chat, self.tools, self.effects, self.options = chat, tools, effects, options
        self.turns = [*turns, []]


class LangChain(Driver):
    asynchronous = False

    def start(self, prompt, saved=None):
        return self._run({"messages": [("user", prompt)]}, saved)

    def resume(self, saved, answers):
        from langgraph.types import Command

        ids = pickle.loads(saved)["ids"]
        resume = {ids[id]: {"type": "approve" if yes else "reject"} for id, yes in answers.items()}
        return self._run(Command(resume=resume), saved)

    def model(self):
        from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.outputs import ChatGeneration, ChatResult

        turns, metadata = self.turns, {"finish_reason": "length" if self.is_cut_off else "stop"}

        class Scripted(FakeMessagesListChatModel):
            def bind_tools(self, tools, **options):
                return self

            def _generate(self, messages, *_, **options):
                turn = turns[sum(message.type == "ai" for message in messages)]
                calls = [{"id": id, "name": name, "args": args} for id, name, args in turn]
                reply = AIMessage("ok", tool_calls=calls, response_metadata=metadata)
                return ChatResult(generations=[ChatGeneration(message=reply)])

        return Scripted(responses=[])

    def agent(self, checkpointer):
        from langchain.agents import create_agent

        from safefetch.integrations.langchain import middleware

        others = self.options.get("middleware", [])
        gate = middleware(
            self.chat, self.tools, self.effects, user_messages=self.options.get("user_messages", True)
        )
        return create_agent(self.model(), middleware=[*others, gate], checkpointer=checkpointer)

    def _run(self, given, saved):
        from langgraph.checkpoint.memory import InMemorySaver

        saver = InMemorySaver()
        if saved:
            stored = pickle.loads(saved)
            saver.storage["1"].update(stored["storage"])
            saver.writes.update(stored["writes"])
            saver.blobs.update(stored["blobs"])
        agent, config = self.agent(saver), {"configurable": {"thread_id": "1"}}
        state = (
            asyncio.run(agent.ainvoke(given, config)) if self.asynchronous else agent.invoke(given, config)
        )
        paused = {each.value["tool_call_id"]: each for each in state.get("__interrupt__", ())}
        stored = {
            "storage": dict(saver.storage["1"]),
            "writes": dict(saver.writes),
            "blobs": dict(saver.blobs),
        }
        return Outcome(
            {id: each.value["description"] for id, each in paused.items()},
            {message.tool_call_id: message.text for message in state["messages"] if message.type == "tool"},
            pickle.dumps(stored | {"ids": {id: each.id for id, each in paused.items()}}),
        )


class AsyncLangChain(LangChain):
    asynchronous = True


class PydanticAI(Driver):
    def start(self, prompt, saved=None):
        return self._run(prompt, saved, None)

    def resume(self, saved, answers):
        from pydantic_ai import DeferredToolResults

        return self._run(None, saved, DeferredToolResults(approvals=answers))

    def agent(self):
        from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.models.function import FunctionModel

        from safefetch.integrations.pydantic_ai import toolset

        def reply(messages, info):
            turn = self.turns[sum(message.kind == "response" for message in messages)]
            return ModelResponse(
                [ToolCallPart(name, args, id) for id, name, args in turn] or [TextPart("ok")],
                finish_reason="length" if self.is_cut_off and turn else None,
            )

        gated = toolset(self.chat, self.tools, self.effects, **self.options)
        return Agent(FunctionModel(reply), toolsets=[gated], output_type=[str, DeferredToolRequests])

    def _run(self, prompt, saved, answers):
        from pydantic_ai import ModelMessagesTypeAdapter

        history = saved and ModelMessagesTypeAdapter.validate_json(saved)
        run = asyncio.run(
            self.agent().run(prompt, message_history=history, deferred_tool_results=answers, deps="context")
        )
        waiting = [call.tool_call_id for call in getattr(run.output, "approvals", ())]
        parts = [part for message in run.all_messages() for part in message.parts]
        return Outcome(
            {id: run.output.metadata.get(id, {}).get("description") for id in waiting},
            {p.tool_call_id: str(p.content) for p in parts if p.part_kind in ("tool-return", "retry-prompt")},
            run.all_messages_json(),
        )


class AgentsSDK(Driver):
    def start(self, prompt, saved=None):
        history = json.loads(saved)["history"] if saved else []
        done = json.loads(saved)["done"] if saved else 0
        return asyncio.run(self._run(self.agent(done), [*history, {"role": "user", "content": prompt}], done))

    def resume(self, saved, answers, **how):
        from agents import RunState

        async def resume():
            stored = json.loads(saved)
            agent = self.agent(stored["done"])
            state = await RunState.from_string(agent, stored["state"])
            for item in state.get_interruptions():
                if item.call_id in answers:
                    (state.approve if answers[item.call_id] else state.reject)(item, **how)
            return await self._run(agent, state, stored["done"])

        return asyncio.run(resume())

    def agent(self, done):
        from agents import Agent, FunctionTool, function_tool
        from agents.testing import ScriptedModel, assistant_message, function_call

        from safefetch.integrations.openai_agents import protect

        status = "incomplete" if self.is_cut_off else "completed"
        self.model = ScriptedModel(
            [
                function_call(name, args, call_id=id).model_copy(update={"status": status})
                for id, name, args in turn
            ]
            or [assistant_message("ok")]
            for turn in self.turns[done:]
        )
        tools = [tool if isinstance(tool, FunctionTool) else function_tool(tool) for tool in self.tools]
        agent = Agent(name="assistant", model=self.model, tools=tools)
        return protect(self.chat, self.arrange(agent), self.effects, **self.options)

    def arrange(self, agent):
        return agent

    async def _run(self, agent, given, done):
        from agents import RunConfig, Runner

        from safefetch.integrations.openai_agents import question

        config = RunConfig(tracing_disabled=True)
        run = await Runner.run(agent, given, context={"who": "context"}, run_config=config, max_turns=20)
        history = run.to_input_list()
        stored = {
            "done": done + len(self.model.calls),
            "history": history,
            "state": run.to_state().to_string(),
        }
        return Outcome(
            {item.call_id: getattr(question(self.chat, item), "preview", None) for item in run.interruptions},
            {
                item["call_id"]: item["output"]
                for item in history
                if item.get("type") == "function_call_output"
            },
            json.dumps(stored).encode(),
        )


DRIVERS = {
    "langchain": LangChain,
    "langchain-async": AsyncLangChain,
    "pydantic-ai": PydanticAI,
    "agents": AgentsSDK,
}
