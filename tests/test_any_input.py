"""The smaller parsers, on any input: each gives a sound result, or refuses in our own words."""

import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from safefetch import Conversation, FetchError, extract
from safefetch.agent.known import KnownValues
from safefetch.agent.schemas import PROVIDERS
from safefetch.agent.typed_urls import urls_typed_in
from safefetch.extraction.css.compiler import compile_sheet
from safefetch.extraction.css.imports import opening_rules
from safefetch.integrations.mcp.gateway.host_file import read_host_file
from safefetch.policy.urls import parse_url
from safefetch.transport.cookies import Cookies


def text_of(pieces):
    return st.lists(st.sampled_from(pieces.split("|")) | st.characters(codec="utf-8"), max_size=14).map(
        "".join
    )


def json_of(keys, words):
    """JSON data whose keys and words are those that the parser looks for."""
    leaves = st.sampled_from([*words.split(), "", None, True, 0, -1, 1.5, 10**30])
    return st.recursive(
        leaves,
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys.split()), inner, max_size=4)
        ),
        max_leaves=12,
    )


def read_or_refuse(body, content_type):
    try:
        return extract(body, content_type)
    except FetchError as error:
        assert error.code != "extraction_failed" or error.__cause__ is None


@given(
    st.lists(
        text_of("a=b|=|;| |Domain=|.test|a.test|b.test|Path=|/|Max-Age=|-1|9e9|Expires=|1 Jan 99999|\t"),
        max_size=3,
    )
)
def test_no_cookie_reaches_another_site_or_becomes_two(lines):
    jar = Cookies()
    jar.store(parse_url("https://a.test/"), tuple(lines))
    assert not jar.header_for(parse_url("https://b.test/"))
    pairs = (jar.header_for(parse_url("https://a.test/")) or "").split(";")
    assert len(pairs) <= max(1, len(lines))


@given(
    text_of(
        "@import |@layer |@media |@supports |url(|\"|'|a.css|)|(|;|{|}|/*|*/|\\|\\110000|layer| |,|p|:is(|&"
    )
)
def test_any_stylesheet_compiles(css):
    assert len(list(opening_rules(css))) <= len(css)
    compile_sheet(css)


@given(
    json_of(
        "cell_type source outputs output_type data text text/plain text/html "
        "image/png traceback metadata jupyter outputs_hidden",
        "code markdown raw stream error display_data execute_result <b>x ```",
    )
)
def test_any_notebook_is_read_or_refused(cell):
    for cells in ([cell], [{"cell_type": "code", "source": "x", "outputs": [cell]}], cell):
        notebook = {"nbformat": 4, "metadata": cell, "cells": cells}
        read_or_refuse(json.dumps(notebook).encode(), "application/x-ipynb+json")


@given(st.binary(max_size=8), st.integers(0, 60), st.booleans())
def test_any_damaged_gzip_file_is_read_or_refused(noise, at, cut):
    whole = gzip.compress(b"<urlset><url><loc>https://a.test/</loc></url></urlset>", mtime=0)
    read_or_refuse(whole[:at] + noise + (b"" if cut else whole[at:]), "application/gzip")


@given(text_of('https://|www.|a.test|/|ann@|.|,| |<|>|(|)|1|看|"|&amp;|\\'), st.data())
def test_only_a_part_of_the_message_is_ever_known(message, data):
    value = data.draw(text_of("a.test|ann@|.|1| |https://"))
    assert value not in KnownValues([message], (), ()) or value in message
    assert all(url.lower().startswith("http") for url in urls_typed_in(message))


@given(
    json_of(
        "type properties required items prefixItems anyOf oneOf allOf not $ref $defs enum const "
        "default pattern additionalProperties multipleOf minimum format a b",
        "object array string integer null a b # #/$defs/a #/properties/a date (",
    ),
    json_of("a b", "a b 1 null [1] true"),
)
def test_any_schema_is_enforced_or_refused_at_registration(node, value):
    for schema in (node, {"properties": {"a": node}, "$defs": {"a": node}}):
        chat = Conversation(private=False)
        try:
            chat.add_tool("tool", "", schema, lambda **arguments: "", "read")
        except ValueError:
            continue
        for provider in PROVIDERS:
            chat.schemas(provider)
        error = chat.call("tool", {"a": value}).error
        assert error is None or error.code == "invalid_arguments"


@pytest.fixture(scope="module")
def servers_file(tmp_path_factory):
    return tmp_path_factory.mktemp("servers") / "servers.json"


@given(
    json_of(
        "command args env cwd url type headers disabled includeTools envFile env_vars A",
        "git http sse https://a.test/ ${A} ${A:-b} ${env:} ${input:x} $A ${ \0",
    ),
    text_of('//|/*|*/|,|"|\\|\n|}|]| '),
    st.integers(0, 200),
)
def test_any_file_of_servers_is_read_or_refused(servers_file, entry, noise, at):
    text = json.dumps({"mcpServers": {"a": entry, "b": {"command": "git", "args": [noise]}}})
    for written in (text, text[:at] + noise + text[at:]):
        servers_file.write_text(written, encoding="utf-8")
        with suppress(FetchError):
            found = read_host_file(str(servers_file))
            assert {server.name for server in found.servers} <= set(found.names)
