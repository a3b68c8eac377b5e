"""The browser has no network of its own. `python -m tests.rendering.channels` prints this as a table."""

import os

import pytest

from tests.rendering.channels import trial
from tests.rendering.channels.namespace import Unavailable
from tests.rendering.channels.targets import TARGETS

pytestmark = pytest.mark.usefixtures("browser")


def run(**settings):
    try:
        return trial.run(**settings)
    except Unavailable as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


def test_every_channel_fires_in_a_plain_browser():
    seen = run(control=True).seen
    assert [str(target) for target in TARGETS if str(target) not in seen] == []


@pytest.mark.parametrize("own_namespace", [True, False], ids=["with_namespace", "flags_alone"])
def test_every_channel_is_closed_in_the_product(own_namespace):
    result = run(own_namespace=own_namespace)
    assert result.seen == {}
    assert result.strays == []
    assert result.untried == []
    assert set(result.own_namespaces) == {own_namespace}
