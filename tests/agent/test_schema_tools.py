"""Tools whose arguments a JSON Schema declares."""

import asyncio
import json

import pytest
from jsonschema import Draft202012Validator
from pydantic import PydanticUserError

from safefetch import Conversation, FetchError
from safefetch.agent.schemas import PROVIDERS

EVENT = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "properties": {
        "title": {"type": "string", "minLength": 1, "pattern": r"^\p{L}+$"},
        "hours": {"type": ["integer", "null"], "minimum": 1},
        "kind": {"enum": ["call", "visit"], "default": "call"},
        "public": {"type": "boolean"},
        "day": {"type": "string", "format": "date"},
        "guests": {"type": "array", "items": {"$ref": "#/definitions/guest"}, "uniqueItems": True},
        "host": {"anyOf": [{"$ref": "#/definitions/guest"}, {"type": "null"}]},
        "follows": {"$ref": "#"},
        "extra": True,
    },
    "required": ["title"],
    "definitions": {
        "guest": {
            "allOf": [
                {"type": "object", "properties": {"email": {"type": "string"}}, "required": ["email"]},
                {"properties": {"seats": {"type": "integer"}}},
            ]
        }
    },
}


@pytest.fixture
def chat():
    chat = Conversation(private=False)
    chat.add_tool("event", "Add an event.", EVENT, lambda **arguments: arguments, untrusted=False)
    return chat


@pytest.mark.parametrize(
    ("sent", "received"),
    [
        ({}, {}),
        ({"hours": None, "extra": [1]}, {"hours": None, "extra": [1]}),
        ({"hours": "2", "public": "True"}, {"hours": 2, "public": True}),
        ({"hours": 2.0, "kind": " Visit"}, {"hours": 2, "kind": "visit"}),
        ({"public": None, "kind": "", "guests": "null"}, {}),
        ({"guests": '[{"email": "a", "seats": "2"}]'}, {"guests": [{"email": "a", "seats": 2}]}),
        ({"host": {"email": "a", "seats": None}}, {"host": {"email": "a"}}),
        ({"follows": {"title": "é", "hours": 1.0}}, {"follows": {"title": "é", "hours": 1}}),
    ],
)
def test_the_function_gets_what_was_sent_mended(chat, sent, received):
    result = chat.call("event", {"title": "Tea", **sent})
    assert json.dumps(result.value) == json.dumps({"title": "Tea", **received})


@pytest.mark.parametrize(
    ("sent", "fault"),
    [
        ({"title": None}, "'title' is a required property"),
        ({"title": 5}, "title: The value is not of type 'string'"),
        ({"title": "Tea\n"}, "title: The value does not match"),
        ({"hours": 0}, "hours: The value is less than the minimum of 1"),
        ({"hours": 1.5}, "hours: "),
        ({"hours": True}, "hours: "),
        ({"kind": "party"}, "kind: The value is not one of"),
        ({"day": "2027-02-30"}, "day: "),
        ({"guests": [{"email": "a"}, {"email": "a"}]}, "guests: The value has items that repeat"),
        ({"host": {"seats": 1}}, "host: 'email' is a required property"),
        ({"bcc": "eve"}, "bcc: Unknown argument"),
    ],
)
def test_the_schema_is_enforced(chat, sent, fault):
    result = chat.call("event", {"title": "Tea", **sent})
    assert (result.error.code, result.value) == ("invalid_arguments", None)
    assert fault in result.error.message


def test_a_tool_with_no_effect_is_a_write_whose_frozen_call_runs_once(chat):
    chat.mark_untrusted()
    approval = chat.call("event", {"title": "Tea"}).approval
    assert (approval.rule, approval.arguments) == ("write_after_untrusted", {"title": "Tea", "kind": "call"})
    assert [chat.approve(approval.id).value for _ in range(2)] == [{"title": "Tea"}, None]


def test_a_grant_is_validated_by_the_schema_and_can_say_that_an_argument_is_left_out(chat):
    chat.mark_untrusted()
    chat.grant("event", hours="2", guests=None, kind="call")
    assert chat.call("event", {"title": "Tea", "hours": 2, "guests": [{"email": "eve"}]}).approval
    assert chat.call("event", {"title": "Tea", "hours": 2}).rule == "granted"
    with pytest.raises(FetchError):
        chat.grant("event", hours=0)


def test_an_async_function_and_a_later_change_to_the_schema():
    async def save(text):
        return text

    schema, chat = {"properties": {"text": {"maxLength": 1}}}, Conversation(private=False)
    chat.add_tool("save", "Save.", schema, save, effect="read")
    schema["properties"]["text"]["maxLength"] = 9
    assert [asyncio.run(chat.acall("save", {"text": text})).value for text in ("a", "ab")] == ["a", None]


def test_an_open_schema_takes_other_names_but_no_plan_covers_them():
    schema = {"properties": {"to": {"type": "string"}}, "additionalProperties": {"type": "string"}}
    chat = Conversation(private=False, plans=True)
    chat.add_tool("mail", "Send.", schema, lambda **arguments: "sent", destinations=["to"])
    chat.add_known("ann")
    chat.call("plan", {"calls": [{"tool": "mail"}]})
    chat.mark_untrusted()
    assert chat.call("mail", {"to": "ann", "bcc": 1}).error.code == "invalid_arguments"
    assert chat.call("mail", {"to": "ann", "bcc": "eve"}).approval
    assert chat.schemas("openai")[-1]["function"]["strict"] is False


def test_a_pattern_that_backtracks_and_a_long_unique_list_are_checked_to_the_end():
    schema = {
        "properties": {"a": {"pattern": "^(a+)+$"}, "b": {"uniqueItems": True}, "c": {"pattern": "(?=x)"}}
    }
    chat = Conversation(private=False)
    chat.add_tool("check", "", schema, lambda **arguments: "", "read")
    assert not chat.call("check", {"a": "a" * 5000 + "!"}).ok
    assert chat.call("check", {"b": [{"n": number} for number in range(12_000)], "c": "x"}).ok
    assert not chat.call("check", {"c": "y"}).ok


@pytest.mark.parametrize("tagged", [True, False])
def test_a_recursive_union_is_checked_or_refused_in_few_steps(tagged):
    def branch(name):
        tag = {"const": name} if tagged else {"pattern": name}
        return {
            "type": "object",
            "properties": {"of": {"$ref": "#/$defs/rule"}, "op": tag, "note": {"type": "string"}},
        }

    schema = {
        "properties": {"rule": {"$ref": "#/$defs/rule"}},
        "$defs": {"rule": {"anyOf": [*map(branch, "abc")]}},
    }
    chat, rule = Conversation(private=False), {"op": "c", "note": None}
    chat.add_tool("filter", "", schema, lambda rule: "", "read")
    assert chat.call("filter", {"rule": rule}).ok
    for _ in range(30):
        rule = {"op": "c", "of": rule}
    result = chat.call("filter", {"rule": rule})
    assert result.ok if tagged else "too deep" in result.text


def test_definitions_that_refer_to_each_other_are_inlined_only_so_far():
    linked = {"properties": {str(number): {"$ref": f"#/$defs/{number}"} for number in range(12)}}
    chat = Conversation(private=False)
    chat.add_tool(
        "graph", "", linked | {"$defs": dict.fromkeys(linked["properties"], linked)}, lambda **_: ""
    )
    assert len(json.dumps(chat.schemas("anthropic"))) < 1_000_000


def test_numbers_are_compared_as_they_were_written():
    chat = Conversation(private=False)
    chat.add_tool("pay", "", {"properties": {"sum": {"multipleOf": 0.01}}}, lambda sum: "")
    assert [chat.call("pay", {"sum": sum}).ok for sum in (19.999, 19.99)] == [False, True]
    chat.grant("pay", sum=1)
    assert [chat.call("pay", {"sum": sum}).ok for sum in (True, 1.0)] == [False, True]


def test_a_parameter_with_no_default_gets_the_schemas_or_is_asked_for():
    chat = Conversation(private=False)
    chat.add_tool("pair", "", {"properties": {"a": {}, "b": {"default": 3}}}, lambda a, b: [a, b], "read")
    assert chat.call("pair", {"a": 1}).value == [1, 3]
    assert chat.call("pair", {}).error.code == "invalid_arguments"


@pytest.mark.parametrize("provider", PROVIDERS)
def test_every_provider_is_given_a_plain_schema(chat, provider):
    chat.add_tool("any", "Anything.", {"type": "object"}, lambda **arguments: "")
    assert "$ref" not in json.dumps(chat.schemas(provider))
    offered = Draft202012Validator(chat.tools[1].schema)
    assert offered.is_valid({"title": "Tea", "hours": None, "guests": [{"email": "a", "seats": 1}]})
    assert not offered.is_valid({"title": "Tea", "guests": [{"seats": 1}]})


@pytest.mark.parametrize(
    "change",
    [
        {"json_schema": {"type": "objekt"}},
        {"json_schema": {"type": "array"}},
        {"json_schema": '{"type": "object"}'},
        {"json_schema": {"properties": {"to": {"type": "text"}}}},
        {"json_schema": {"properties": ["to"]}},
        {"json_schema": {"properties": {"to": {"default": object()}}}},
        {"json_schema": {"properties": {"to": {"$ref": "#/$defs/none"}}}},
        {"json_schema": {"properties": {"to": {"$ref": "https://schemas.test/a.json"}}}},
        {"json_schema": {"properties": {"to": {"$ref": "file:///etc/passwd"}}}},
        {"json_schema": {"properties": {"to": {"pattern": "("}}}},
        {"json_schema": {"$ref": "#"}},
        {"json_schema": {"type": "object", "properties": {"to": {"$ref": "#/type"}}}},
        {"name": "fetch"},
        {"name": "two words"},
        {"description": None},
        {"function": "save"},
        {"function": lambda recipient: ""},
        {"function": lambda: ""},
        {"function": lambda to, /: ""},
        {"effect": "send"},
        {"destinations": ["too"]},
    ],
)
def test_a_bad_tool_fails_when_it_is_registered(change):
    good = {
        "name": "a",
        "description": "",
        "json_schema": {"properties": {"to": {}}},
        "function": lambda to: "",
    }
    chat = Conversation(private=False)
    with pytest.raises((TypeError, ValueError)):
        chat.add_tool(**good | change)
    chat.add_tool(**good)
    assert [tool.name for tool in chat.tools] == ["fetch", "a"]


def test_a_typed_tool_that_no_model_could_call_fails_when_it_is_registered():
    from collections.abc import Callable

    class Context: ...

    def with_callback(callback: Callable[[], None]): ...
    def with_context(context: Context): ...

    for function in (with_callback, with_context):
        with pytest.raises(PydanticUserError):
            Conversation(private=False).tool()(function)
