"""Arguments as models and hosts send them. What is mended is previewed, and is what runs."""

import enum
import json
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from safefetch.agent.conversation import Conversation


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Seat(BaseModel):
    row: int = 1
    side: Literal["left", "right"] = "left"


DEFAULTS = {
    "note": "none yet",
    "cc": None,
    "count": 10,
    "urgent": False,
    "tags": None,
    "seats": None,
    "sauce": "hot",
    "unit": "MB",
    "level": 1,
    "size": 8,
}


@pytest.fixture
def chat():
    chat = Conversation(private=False)

    @chat.tool(effect="destructive")
    def order(
        note: str = "none yet",
        cc: str | None = None,
        count: int | None = 10,
        urgent: bool = False,
        tags: list[str] | None = None,
        seats: list[Seat] | None = None,
        sauce: Literal["hot", "none"] = "hot",
        unit: Literal["MB", "Mb"] = "MB",
        level: Level = Level.LOW,
        size: Literal[8, 16] = 8,
    ):
        return locals()

    return chat


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        *(
            (dict.fromkeys(["count", "urgent", "tags", "seats", "unit", "level", "size"], nothing), {})
            for nothing in ("", " ", "null", "None", "undefined")
        ),
        ({"cc": "null"}, {}),
        ({"note": "", "cc": ""}, {"note": "", "cc": ""}),
        ({"note": "null", "cc": "None"}, {"note": "null", "cc": "None"}),
        ({"note": '["a"]', "tags": ["", "null"]}, {"note": '["a"]', "tags": ["", "null"]}),
        ({"count": None}, {"count": None}),
        ({"count": " 5 ", "urgent": "True"}, {"count": 5, "urgent": True}),
        ({"sauce": " None ", "unit": "Mb"}, {"sauce": "none", "unit": "Mb"}),
        ({"level": "2", "size": "16"}, {"level": 2, "size": 16}),
        ({"count": 5.0, "level": 2.0, "size": 16.0}, {"count": 5, "level": 2, "size": 16}),
        ({"tags": '["a", "b"]'}, {"tags": ["a", "b"]}),
        ({"seats": '[{"row": "", "side": "RIGHT"}]'}, {"seats": [{"row": 1, "side": "right"}]}),
        ({"seats": ['{"row": 2}']}, {"seats": [{"row": 2, "side": "left"}]}),
        (json.dumps(json.dumps({"count": 5})), {"count": 5}),
    ],
    ids=str,
)
def test_what_was_meant_is_previewed_and_run(chat, sent, meant):
    approval = chat.call("order", sent).approval
    assert approval.arguments == json.loads(chat.approve(approval.id).text) == DEFAULTS | meant


@pytest.mark.parametrize(
    "sent",
    [
        {"unit": "mb"},
        {"unit": "none"},
        {"urgent": "none"},
        {"sauce": "LEFT"},
        {"size": "1"},
        {"count": "many"},
        {"count": "[1]"},
        {"tags": '["a"'},
        {"tags": "a"},
        {"seats": [""]},
        {"seats": '[{"admin": ""}]'},
        {"other": ""},
    ],
    ids=str,
)
def test_an_unclear_value_is_refused(chat, sent):
    assert chat.call("order", sent).error.code == "invalid_arguments"


@pytest.mark.parametrize("nothing", ["", "null", "None"])
def test_a_fetchs_optional_arguments_may_be_blank(page, start, nothing):
    blanks = dict.fromkeys(["query", "mode", "start_index", "max_length"], nothing)
    evidence = start().call("fetch", {"url": page("/a", "Some text."), **blanks}).evidence
    assert (evidence.content.strip(), evidence.passages) == ("Some text.", None)


def test_a_query_may_be_a_number(page, start):
    arguments = {"url": page("/a", "Error 404 means missing."), "query": 404, "mode": " Full"}
    assert start().call("fetch", arguments).evidence.passages


class Size(BaseModel):
    unit: Literal["MB"]
    size: int
    note: int = 0


class Rate(BaseModel):
    unit: Literal["Mb"]
    rate: int
    note: str = "none yet"


@pytest.mark.parametrize(
    "sent", [{"of": {"unit": "MB"}}, {"of": {"unit": "Mb", "rate": "", "note": ""}}, {"pattern": ""}], ids=str
)
def test_nothing_is_mended_inside_a_union_or_for_a_strings_own_rule(sent):
    chat = Conversation(private=False)

    @chat.tool(effect="read")
    def measure(of: Size | Rate | None = None, pattern: Annotated[str, Field(min_length=1)] = "*"):
        return "ran"

    assert chat.call("measure", sent).error.code == "invalid_arguments"
