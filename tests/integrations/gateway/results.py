"""Reading what the gateway answers."""

import asyncio
import json

import pytest


def text(result):
    return result.content[0].text


def error(result):
    assert result.is_error, text(result)
    return json.loads(text(result))["error"]


async def listed(client):
    return {tool.name: tool for tool in (await client.list_tools(cache_mode="bypass")).tools}


async def until_listed(client, *names):
    for _ in range(300):
        if set(names) <= set(await listed(client)):
            return
        await asyncio.sleep(0.1)
    pytest.fail(f"{names} were never listed")


def reads(*servers):
    """A policy under which no call of these servers is asked about."""
    return "".join(f'[tools."{server}.*"]\neffect = "read"\n' for server in servers)
