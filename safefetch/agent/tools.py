"""Tools: their schemas, validating their arguments, and running a typed Python function as one.

`freeze` validates a call's arguments and keeps them as JSON text, which the gate judges, a person
previews and the state saves. `thaw` turns that text back into Python values just before the function
runs, and refuses if they are no longer the same values.
"""

import asyncio
import copy
import inspect
import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, get_args

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic_core import to_json

from safefetch.agent.arguments import drop_null_text, read_arguments, validate
from safefetch.agent.gate import Effect
from safefetch.agent.results import ToolResult, Verdict
from safefetch.agent.running import Run
from safefetch.agent.schemas import Schema, portable
from safefetch.agent.state import FrozenCall, as_json
from safefetch.errors import FetchError
from safefetch.text.neutralise import neutralise, one_line

KEY_PARAMETER = "idempotency_key"
_MASKED = "**********"  # how pydantic dumps any secret
_RETRY_DELAYS = (0.1, 0.4)
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_CONFIG = ConfigDict(allow_inf_nan=False)
_VERDICTS = {
    "confirmed": "the effect was read back.",
    "failed": "the call ran, but its effect was not found. Tell the user.",
    "unknown": "the call ran, but its effect could not be read back.",
}
_logger = logging.getLogger("safefetch")

Function = Callable[..., Any]


@dataclass(frozen=True)
class Tool:
    """What a model is told about a tool, for any provider."""

    name: str
    description: str
    effect: Effect
    model: type[BaseModel]

    @property
    def schema(self) -> Schema:
        """The JSON Schema of the arguments."""
        return portable(self.model.model_json_schema())

    def freeze(self, call_id: str, data: dict[str, Any]) -> FrozenCall:
        drop_null_text(self.model, data)
        arguments = json.dumps(_dump(self._validate(data), data), ensure_ascii=False)
        return FrozenCall(id=call_id, tool=self.name, sent=json.dumps(data), arguments=arguments)

    def thaw(self, call: FrozenCall) -> dict[str, Any]:
        """Fresh Python values for a frozen call, which must be the ones that were judged and previewed."""
        frozen = json.loads(call.arguments)
        sent = json.loads(call.sent)
        parsed = self._validate(sent)
        if (now := _dump(parsed, sent)) != frozen:
            parsed = self._validate(_with_defaults(sent, frozen, now))
            now = _dump(parsed, sent)
        if _unordered(now) != _unordered(frozen):
            raise FetchError(
                "invalid_arguments", "The arguments no longer validate to the same values.", "Call it again."
            )
        return {field.alias or name: getattr(parsed, name) for name, field in self.model.model_fields.items()}

    def pin(self, values: dict[str, Any]) -> dict[str, str]:
        """Validate the arguments that a grant fixes, so that they compare equal to a frozen call's."""
        fields: dict[str, Any] = {
            name: (field.annotation, field)
            for name, field in self.model.model_fields.items()
            if (field.alias or name) in values
        }
        if unknown := values.keys() - {field.alias or name for name, (_, field) in fields.items()}:
            raise FetchError(
                "invalid_arguments", f"{self.name} has no argument {', '.join(sorted(unknown))}."
            )
        subset = replace(self, model=create_model(self.name, __config__=_CONFIG, **fields))
        pinned = json.loads(subset.freeze("", read_arguments(values)).arguments)
        return {name: as_json(value) for name, value in pinned.items()}

    def _validate(self, data: dict[str, Any]) -> BaseModel:
        try:
            return validate(self.model, data)
        except FetchError:
            raise
        except Exception as error:  # pydantic passes on all but ValueError from the host's validators
            raise FetchError("invalid_arguments", "The arguments were refused.", "Revise them.") from error


def _dump(parsed: BaseModel, sent: dict[str, Any]) -> Any:
    return _with_hidden_values(json.loads(parsed.model_dump_json(round_trip=True, by_alias=True)), sent)


def _with_hidden_values(dumped: Any, sent: Any) -> Any:
    """`dumped`, plus what pydantic masked or excluded: a preview must show it, and a grant compare it."""
    match dumped, sent:
        case dict(), dict():
            excluded = {name: value for name, value in sent.items() if name not in dumped}
            return {
                name: _with_hidden_values(value, sent.get(name)) for name, value in dumped.items()
            } | excluded
        case list(), list() if len(dumped) == len(sent):
            return list(map(_with_hidden_values, dumped, sent))
    return sent if dumped == _MASKED and sent is not None else dumped


def _unordered(value: Any) -> Any:
    """`value` with its lists sorted. A set is dumped as a list, in an order that varies by process."""
    match value:
        case dict():
            return {name: _unordered(item) for name, item in value.items()}
        case list():
            return sorted(map(_unordered, value), key=as_json)
    return value


def _with_defaults(sent: Any, frozen: Any, now: Any) -> Any:
    """`sent`, plus the frozen value of each default that has come out differently `now`.

    A default factory, such as one for the time or a random id, gives a new value at each validation. The
    function must get the value that was judged and previewed.
    """
    match sent, frozen, now:
        case dict(), dict(), dict():
            return sent | {
                name: _with_defaults(sent[name], value, now.get(name)) if name in sent else value
                for name, value in frozen.items()
                if value != now.get(name)
            }
        case list(), list(), list() if len(sent) == len(frozen) == len(now):
            return list(map(_with_defaults, sent, frozen, now))
    return sent


@dataclass(frozen=True)
class FunctionTool(Tool):
    function: Function
    private: bool
    untrusted: bool
    links: bool
    idempotent: bool
    dry_run: Function | None
    verify: Function | None
    max_length: int

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise ValueError(f"{self.name!r} is not a tool name: use up to 64 ASCII letters, digits, _ and -")
        if self.effect not in get_args(Effect):
            raise ValueError(f"effect must be one of: {', '.join(get_args(Effect))}")
        if self._takes_key and not self.idempotent:
            raise ValueError(f"{self.name} takes {KEY_PARAMETER}, so declare it idempotent=True")
        if self.max_length < 1:
            raise ValueError("max_length must be at least 1")

    @property
    def _takes_key(self) -> bool:
        return KEY_PARAMETER in inspect.signature(self.function).parameters

    async def execute(self, call: FrozenCall, run: Run) -> ToolResult:
        values = self.thaw(call)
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
            return _as_text(await run(partial(self.dry_run, **self.thaw(call))))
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
        text = _as_text(value)
        kept = text[: self.max_length]
        kept = neutralise(kept) if self.untrusted else kept.encode(errors="replace").decode()
        if len(text) > self.max_length:
            kept += f"\n[Truncated: {self.max_length} of {len(text)} characters. Ask for less.]"
        return kept


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    try:
        return to_json(value, fallback=str, inf_nan_mode="strings").decode()
    except ValueError:  # bytes that are not text, or a cycle
        return repr(value)


def arguments_model(function: Function) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if name == KEY_PARAMETER:
            continue
        by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if not by_name or parameter.annotation is parameter.empty:
            raise TypeError(f"A tool's parameters need a name and a type, and {parameter} lacks one")
        default = ... if parameter.default is parameter.empty else parameter.default
        # The parameter's name is only an alias, since pydantic reserves field names such as `schema`.
        fields[f"argument {name}"] = (Annotated[parameter.annotation, Field(alias=name)], default)
    return create_model("Arguments", __config__=_CONFIG, **fields)
