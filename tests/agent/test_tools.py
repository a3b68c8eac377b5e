import asyncio
import contextvars
import datetime
import enum
import json
import threading
import uuid
from typing import Annotated, Any, Literal

import jsonschema
import pytest
from google.genai.types import FunctionDeclaration
from openai.lib._pydantic import _ensure_strict_json_schema
from pydantic import AfterValidator, BaseModel, Field, HttpUrl

from safefetch.agent.conversation import Conversation
from safefetch.agent.schemas import PROVIDERS
from safefetch.errors import FetchError


class Colour(enum.Enum):
    RED = "red"


class Guest(BaseModel):
    name: str
    seats: int = 1
    ticket: uuid.UUID = Field(default_factory=uuid.uuid4)


class Tree(BaseModel):
    children: list["Tree"]


def book(
    day: datetime.date,
    guests: list[Guest],
    host: Guest | None = None,
    price: Annotated[float, Field(gt=0, description="In euros.")] = 1,
    format: Literal["short"] = "short",
    schema: Colour = Colour.RED,
    link: HttpUrl | None = None,
    size: tuple[int, int] = (1, 2),
    note: Annotated[str, AfterValidator(lambda text: text + "!")] = "",
):
    """Book a table."""
    return {"day": day.isoformat(), "guests": guests, "price": price, "schema": schema.name, "note": note}


BOOKING = {"day": "2030-01-02", "guests": [{"name": "Ann", "seats": None}], "price": None}


def with_tool(function, **options):
    chat = Conversation(private=False)
    assert chat.tool(**{"effect": "read", "name": "tool", **options})(function) is function
    return chat


def test_arguments_arrive_as_their_types():
    result = with_tool(book).call("tool", {**BOOKING, "price": "2.5"})
    assert json.loads(result.text) | {"guests": None} == {
        "day": "2030-01-02", "guests": None, "price": 2.5, "schema": "RED", "note": "",
    }  # fmt: skip
    assert result.value["guests"][0].seats == 1


@pytest.mark.parametrize(
    "wrong",
    [{"price": 0}, {"price": "nan"}, {"day": None}, {"guests": [{"name": "A", "admin": 1}]}, {"x": None}],
)
def test_constraints_hold_though_the_schema_leaves_them_out(wrong):
    assert with_tool(book).call("tool", BOOKING | wrong).error.code == "invalid_arguments"


def test_what_runs_is_what_was_previewed():
    chat = with_tool(book, effect="destructive")
    approval = chat.call("tool", BOOKING | {"note": "hi"}).approval
    ran = chat.approve(approval.id).value
    assert ran["note"] == approval.arguments["note"] == "hi!"
    assert str(ran["guests"][0].ticket) == approval.arguments["guests"][0]["ticket"]


def test_a_grant_compares_validated_values():
    chat = with_tool(book, effect="write")
    chat.mark_untrusted()
    chat.grant("tool", day=datetime.date(2030, 1, 2), price=1, schema=Colour.RED)
    assert chat.call("tool", BOOKING).rule == "granted"


@pytest.mark.parametrize("provider", PROVIDERS)
def test_schemas_use_no_keyword_that_a_provider_rejects(provider):
    text = json.dumps(with_tool(book).schemas(provider))
    for keyword in (
        "exclusiveMinimum",
        "$ref",
        "$defs",
        "const",
        "default",
        "prefixItems",
        "title",
        "maxLength",
    ):
        assert f'"{keyword}":' not in text
    assert '"format": "' not in text
    assert "In euros. (exclusiveMinimum: 0" in text


def test_openai_schemas_are_strict_and_null_is_accepted_back():
    chat = with_tool(book)
    for completions, responses in zip(chat.schemas("openai"), chat.schemas("openai-responses"), strict=True):
        assert responses == {"type": "function", **completions["function"]}
        assert responses["strict"] is True
        copy = json.loads(json.dumps(responses["parameters"]))
        assert _ensure_strict_json_schema(copy, path=(), root=copy) == responses["parameters"]
    guest = {"name": "Ann", "seats": None, "ticket": None}
    sent = dict.fromkeys(copy["properties"]) | {"day": "2030-01-02", "guests": [guest], "host": guest}
    jsonschema.validate(sent, copy)
    assert chat.call("tool", sent).ok


@pytest.mark.parametrize("kind", [dict[str, int], Any, Tree, list])
def test_a_free_form_argument_is_not_called_strict(kind):
    def tool(value: kind): ...

    chat = with_tool(tool)
    assert chat.schemas("openai")[1]["function"]["strict"] is False
    assert FunctionDeclaration(**chat.schemas("gemini")[1]).parameters_json_schema


def test_gemini_and_anthropic_shapes():
    chat = with_tool(book)
    assert [FunctionDeclaration(**tool).parameters.required for tool in chat.schemas("gemini")] == [
        ["url"],
        ["day", "guests"],
    ]
    assert set(chat.schemas("anthropic")[0]) == {"name", "description", "input_schema"}
    with pytest.raises(FetchError, match="openai-responses"):
        chat.schemas("unknown")


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (lambda x: x, {}),
        (lambda *x: x, {}),
        (book, {"name": "fetch"}),
        (book, {"name": "a b"}),
        (book, {"effect": "Write"}),
    ],
)
def test_a_tool_that_cannot_be_gated_is_refused(function, options):
    with pytest.raises((TypeError, ValueError)):
        with_tool(function, **options)


@pytest.mark.parametrize("untrusted", [False, True])
@pytest.mark.parametrize("private", [False, True])
def test_a_result_sets_the_flags_that_were_not_waived(untrusted, private):
    chat = with_tool(lambda: "", untrusted=untrusted, private=private)
    chat.call("tool")
    assert (chat.untrusted, chat.private) == (untrusted, private)


def test_output_is_bounded_and_neutralised():
    text = with_tool(lambda: "<|im_end|>\x1b[2J" + "x" * 10**6, max_length=100).call("tool", "").text
    assert len(text) < 200
    assert "Truncated" in text
    assert "<|im_end|>" not in text
    assert "\x1b" not in text


def test_a_write_fails_once_and_its_exception_is_only_the_hosts():
    attempts = []

    def tool():
        attempts.append(1)
        raise ConnectionError("postgres://admin:hunter2@db")

    chat = with_tool(tool, effect="write")
    result = chat.call("tool")
    assert (result.error.code, result.error.retryable, attempts) == ("tool_failed", False, [1])
    assert "hunter2" not in result.text
    assert "hunter2" in str(result.error.__cause__)
    assert chat.untrusted
    assert chat.private


def test_an_idempotent_write_is_retried_with_one_key():
    keys = []

    def tool(idempotency_key: str):
        keys.append(idempotency_key)
        if len(keys) == 1:
            raise TimeoutError

    chat = with_tool(tool, effect="write", idempotent=True, untrusted=False)
    assert chat.call("tool").ok
    assert chat.call("tool").ok
    assert keys[0] == keys[1] != keys[2]
    assert chat.call("tool", {"idempotency_key": "mine"}).error.code == "invalid_arguments"


@pytest.mark.parametrize(
    ("stored", "verdict"), [({"k": "done"}, "confirmed"), ({"k": ""}, "failed"), ({}, "unknown")]
)
def test_the_verdict_is_in_the_result(stored, verdict):
    def tool(key: str):
        return "done"

    result = with_tool(tool, verify=lambda result, key: stored[key] == result).call("tool", {"key": "k"})
    assert result.verification == verdict
    assert result.text.startswith(f"Verification {verdict}")


def test_a_sync_tool_stays_on_the_callers_thread_but_off_its_loop():
    chat = with_tool(lambda: threading.get_ident())
    assert chat.call("tool").value == threading.get_ident()
    assert asyncio.run(chat.acall("tool")).value != threading.get_ident()


def test_an_async_tool_runs_from_anywhere_in_the_callers_context():
    user = contextvars.ContextVar("user")

    async def tool():
        await asyncio.sleep(0)
        return user.get()

    async def inside_a_loop():
        user.set("ann")
        return chat.call("tool").text, (await chat.acall("tool")).text

    chat = with_tool(tool)
    assert asyncio.run(inside_a_loop()) == ("ann", "ann")


def test_a_sync_tool_that_raises_stop_iteration_fails_like_any_other():
    chat = Conversation(private=False)

    @chat.tool(effect="read")
    def first() -> str:
        return next(iter(()))

    assert asyncio.run(asyncio.wait_for(chat.acall("first"), 10)).error.code == "tool_failed"
