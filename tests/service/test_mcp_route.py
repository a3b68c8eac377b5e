from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from safefetch.service.tokens import Tokens
from tests.outside_page import FACT, page_with

pytestmark = pytest.mark.anyio

ANN, BOB = "a" * 20, "b" * 20
TOKENS = Tokens(f"{ANN},{BOB}")
YES = types.ElicitResult(action="accept", content={"allow": True})


@asynccontextmanager
async def connect(service, token, **options):
    async with (
        httpx2.AsyncClient(headers={"authorization": f"Bearer {token}"}, timeout=30) as http,
        Client(streamable_http_client(f"{service.base_url}/mcp", http_client=http), **options) as client,
    ):
        yield client


async def fetch(service, token, url, **options):
    async with connect(service, token, **options) as client:
        return (await client.call_tool("fetch", {"url": url})).content[0].text


async def accept(context, params):
    return YES


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_each_caller_has_its_own_conversation(site, start, mode):
    service = start(site.policy(conversation={"max_fetches": 1}), tokens=TOKENS)
    first, second = (
        site.add(f"/{name}", f"the {name} page", content_type="text/plain") for name in ("1st", "2nd")
    )
    assert "the 1st page" in await fetch(service, ANN, first, mode=mode)
    assert "limit_reached" in await fetch(service, ANN, second, mode=mode)
    site.add("/1st", "changed since", content_type="text/plain")
    assert "the 1st page" in await fetch(service, ANN, first, mode=mode)
    assert "changed since" in await fetch(service, BOB, first, mode=mode)
    service.headers["authorization"] = f"Bearer {ANN}"
    assert service.metric('safefetch_fetches_total{outcome="ok"}') == 2


async def test_one_callers_approval_is_no_use_to_another(site, start):
    service = start(tokens=TOKENS, private=True)
    call = ("fetch", {"url": site.add("/", "the page", content_type="text/plain")})
    async with (
        connect(service, ANN, elicitation_callback=accept) as ann,
        connect(service, BOB, elicitation_callback=accept) as bob,
    ):
        asked = await ann.session.call_tool(*call, allow_input_required=True)
        answer = {"input_responses": {"approval": YES}, "request_state": asked.request_state}
        assert (await bob.session.call_tool(*call, **answer)).is_error
        assert site.connections == 0
        assert "the page" in (await ann.session.call_tool(*call, **answer)).content[0].text
    assert "approval_required" in await fetch(service, BOB, site.url("/"))


async def test_an_older_client_cannot_be_asked_over_http(site, start):
    service = start(tokens=TOKENS, private=True)
    refused = await fetch(service, ANN, site.url("/"), mode="legacy", elicitation_callback=accept)
    assert "approval_required" in refused
    assert site.connections == 0


async def test_no_stream_is_left_open_to_hold_a_slot(start):
    with start().stream("GET", "/mcp", headers={"accept": "text/event-stream"}) as response:
        assert response.status_code == 405


async def test_a_query_marks_text_outside_the_main_content(site, start):
    async with connect(start(tokens=TOKENS), ANN) as client:
        result = await client.call_tool("fetch", {"url": site.add("/", page_with()), "query": "Fridays"})
    assert FACT in result.content[0].text and "(outside the main content)" in result.content[0].text
