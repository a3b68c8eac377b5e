"""Running one of the host's Python functions as a tool: retries, verification, and its result as text."""

import asyncio
import copy
import inspect
import json
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from pydantic_core import to_json

from safefetch.agent.results import ToolResult, Verdict
from safefetch.agent.running import Run
from safefetch.agent.state import FrozenCall
from safefetch.agent.tools import HostTool
from safefetch.agent.typed_parameters import KEY_PARAMETER
from safefetch.errors import FetchError
from safefetch.text.neutralise import neutralise, one_line

_RETRY_DELAYS = (0.1, 0.4)
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_VERDICTS = {
    "confirmed": "the effect was read back.",
    "failed": "the call ran, but its effect was not found. Tell the user.",
    "unknown": "the call ran, but its effect could not be read back.",
}
_logger = logging.getLogger("safefetch")

Function = Callable[..., Any]


@dataclass(frozen=True)
class FunctionTool(HostTool):
    function: Function
    idempotent: bool
    dry_run: Function | None
    verify: Function | None
    max_length: int

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise ValueError(f"{self.name!r} is not a tool name: use up to 64 ASCII letters, digits, _ and -")
        if not isinstance(self.description, str):
            raise TypeError(f"The description of {self.name} must be a string")
        if not all(map(callable, (self.function, *filter(None, (self.dry_run, self.verify))))):
            raise TypeError(f"The function of {self.name}, its dry_run and its verify must be callable")
        self.parameters.portable_schema()  # If there is none, fail now and not at the first request.
        super().__post_init__()
        self._check_signature()
        if self._takes_key and not self.idempotent:
            raise ValueError(f"{self.name} takes {KEY_PARAMETER}, so declare it idempotent=True")
        if self.max_length < 1:
            raise ValueError("max_length must be at least 1")

    @cached_property
    def _signature(self) -> inspect.Signature | None:
        with suppress(ValueError):  # Some built-in functions have none.
            return inspect.signature(self.function)
        return None

    @property
    def _takes_key(self) -> bool:
        """A schema may declare an argument of that name, which is then the model's to send."""
        is_parameter = self._signature is not None and KEY_PARAMETER in self._signature.parameters
        return is_parameter and KEY_PARAMETER not in self.parameters.tree.names

    def _check_signature(self) -> None:
        if self._signature is None:
            return
        tree = self.parameters.tree
        bind = self._signature.bind_partial if tree.is_open else self._signature.bind
        try:
            bind(**dict.fromkeys([*tree.names, *[KEY_PARAMETER] * self._takes_key]))
        except TypeError as error:
            raise TypeError(f"The function of {self.name} does not fit its schema: {error}") from None

    def _values(self, call: FrozenCall) -> dict[str, Any]:
        """A parameter that has no default of its own gets the schema's."""
        values, judged = self.parameters.thaw(call), json.loads(call.arguments)
        for name, parameter in self._signature.parameters.items() if self._signature else ():
            is_named = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            if is_named and parameter.default is parameter.empty and name in self.parameters.tree.names:
                if name not in values and name not in judged:
                    raise FetchError(
                        "invalid_arguments", f"Not run: {name} is required.", "Add it and call again."
                    )
                values.setdefault(name, judged.get(name))
        return values

    async def execute(self, call: FrozenCall, run: Run) -> ToolResult:
        values = self._values(call)
        value = await self._attempt(values, call.id, run)
        result = ToolResult(self._render(value), value=value)
        if self.verify is None:
            return result
        verdict: Verdict
        try:
            verdict = "confirmed" if await run(partial(self.verify, value, **values)) else "failed"
        except Exception:
            _logger.debug("The verify callback of %s failed", self.name, exc_info=True)
            verdict = "unknown"
        # The verdict comes first, so that the tool's output cannot put a forged one ahead of it.
        text = f"Verification {verdict}: {_VERDICTS[verdict]}\n{result.text}"
        return replace(result, text=text, verification=verdict)

    async def preview(self, call: FrozenCall, run: Run) -> str | None:
        if self.dry_run is None:
            return None
        try:
            return as_text(await run(partial(self.dry_run, **self._values(call))))
        except Exception as error:
            return f"The dry run failed: {type(error).__name__}: {error}"

    async def _attempt(self, values: dict[str, Any], key: str, run: Run) -> Any:
        extra = {KEY_PARAMETER: key} if self._takes_key else {}
        delays = _RETRY_DELAYS if self.idempotent else ()
        attempts = 0
        while True:
            attempts += 1
            try:
                return await run(partial(self.function, **copy.deepcopy(values), **extra))
            except Exception as error:
                if attempts > len(delays) or (isinstance(error, FetchError) and not error.retryable):
                    raise self._failure(error, attempts) from error
            await run(partial(asyncio.sleep, delays[attempts - 1]))

    def _failure(self, error: Exception, attempts: int) -> FetchError:
        """The error that the model is shown.

        An exception's text may hold a password or an outsider's words, so the model gets only its class
        name. The text of a `FetchError` is passed on, since the host raises one to tell the model more.
        """
        unsafe_to_repeat = self.effect in ("write", "destructive") and not self.idempotent
        hint = "It may have taken effect. Do not repeat it: tell the user." if unsafe_to_repeat else ""
        if isinstance(error, FetchError):
            told = FetchError(**error.fields())
            told.message, told.hint = one_line(error.message, 500), one_line(error.hint, 500) or hint
            told.retryable &= not unsafe_to_repeat
            return told
        message = f"{self.name} failed with {one_line(type(error).__name__, 60)}."
        return FetchError(
            "tool_failed", message, hint or "Try other arguments, or tell the user.", attempts=attempts
        )

    def _render(self, value: object) -> str:
        text = as_text(value)
        kept = text[: self.max_length]
        kept = neutralise(kept) if self.untrusted else kept.encode(errors="replace").decode()
        if len(text) > self.max_length:
            kept += f"\n[Truncated: {self.max_length} of {len(text)} characters. Ask for less.]"
        return kept


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    try:
        return to_json(value, fallback=str, inf_nan_mode="strings").decode()
    except ValueError:  # bytes that are not text, or a cycle
        return repr(value)
