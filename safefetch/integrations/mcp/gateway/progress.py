"""Passing a server's reports of progress on to the host."""

from mcp.shared.dispatcher import ProgressFnT

from safefetch.agent.conversation import Conversation
from safefetch.integrations.mcp.elicitation import Context
from safefetch.integrations.mcp.gateway.catalogue import ServedTool

_MAX_UNSENT = 20
_MAX_MESSAGE = 10_000


def relay_progress(ctx: Context, chat: Conversation, tool: ServedTool) -> ProgressFnT:
    unsent = 0

    async def relay(progress: float, total: float | None, message: str | None) -> None:
        nonlocal unsent
        if unsent >= _MAX_UNSENT:
            return  # Other servers' results would have to queue behind a flood.
        # The gate sets the flags when the call ends, but a host may show this text to the model before then.
        if message and tool.rules.untrusted:
            chat.mark_untrusted()
        if message and tool.rules.private:
            chat.mark_private()
        unsent += 1
        try:
            await ctx.session.report_progress(progress, total, message and message[:_MAX_MESSAGE])
        finally:
            unsent -= 1

    return relay
