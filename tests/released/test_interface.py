"""A program written against a release keeps working: nothing that `interface.json` pins may go or move."""

import dataclasses
import json

import pytest

from safefetch import Document
from tests.released.interface import PINNED, describe

RELEASED = json.loads(PINNED.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def current():
    return describe()


def accepts_the_same_calls(old, new):
    # A parameter may gain a default.
    new = [
        parameter.partition("=")[0] if parameter.partition("=")[0] in old else parameter for parameter in new
    ]
    positional = [parameter for parameter in old if parameter.startswith("positional")]
    added = [parameter for parameter in new if parameter not in old]
    return (
        new[: len(positional)] == positional
        and set(old) <= set(new)
        and all("=" in parameter or parameter.startswith("var_") for parameter in added)
    )


def test_every_released_name_flag_route_code_and_field_is_still_there(current):
    assert sorted(set(RELEASED["names"]) - set(current["names"])) == []


def test_every_released_function_accepts_the_same_calls(current):
    changed = {
        name: current["signatures"].get(name)
        for name, old in RELEASED["signatures"].items()
        if not accepts_the_same_calls(old, current["signatures"].get(name, []))
    }
    assert changed == {}


def test_a_document_is_still_plain_data_that_a_program_can_make_and_change():
    document = Document("# Title\n\nSome **bold** text.", title="Title")
    assert document.text == "Title\n\nSome bold text."
    assert dataclasses.replace(document, markdown="*Other* text.").text == "Other text."
    assert Document(**json.loads(json.dumps(dataclasses.asdict(document)))).text == document.text
