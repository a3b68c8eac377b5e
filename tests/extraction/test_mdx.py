import pytest

import safefetch


def read(source):
    return safefetch.extract(source, "text/markdown", "https://example.com/").markdown


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            '<ParamField query="depth" type="number" required>In metres.</ParamField>',
            "**`depth`** (`number`, required)\n\nIn metres.",
        ),
        (
            '<ResponseField name="ids" type="list<int>" default={[1, 2]} required={false}>'
            "\n  The *boats*.\n</ResponseField>",
            "**`ids`** (`list<int>`, default: `[1, 2]`)\n\nThe *boats*.",
        ),
        (
            '<ParamField\n  body="port"\n  type="string"\n>\n  Its name.\n</ParamField>',
            "**`port`** (`string`)\n\nIts name.",
        ),
        (
            '<Tabs><Tab title="Oars">Row.</Tab><Tab title="Sail">Hoist.</Tab></Tabs>',
            "**Oars**\n\nRow.\n\n**Sail**\n\nHoist.",
        ),
        ('<TabItem value="sh">\n```\nls\n```\n</TabItem>', "**sh**\n\n```\nls\n```"),
        (
            "<Tabs items={['Oars', 'Sail']}>\n<Tabs.Tab>Row.</Tabs.Tab>\n<Tabs.Tab>Hoist.</Tabs.Tab>",
            "**Oars**\n\nRow.\n\n**Sail**\n\nHoist.",
        ),
        ("<CodeGroup>\n```sh Old way theme=a\nls\n```\n</CodeGroup>", "**Old way**\n\n```sh\nls\n```"),
        ("::: code-group\n```sh [npm]\nls\n```\n:::", "**npm**\n\n```sh\nls\n```"),
        ('```py title="src/tide.py"\nx\n```', "**src/tide.py**\n\n```py\nx\n```"),
        (":::warning Low <tide>\nWait.\n:::\nGo.", "**warning: Low \\<tide>**\n\nWait.\n\nGo."),
        ("A List<Map.Entry> of boats", "A List\\<Map.Entry> of boats"),
        ("<Warning>Deep.</Warning>\n\nAfter.", "**Warning**\n\nDeep.\n\nAfter."),
        ('<Card title="Tides" href="/tides" />', "[**Tides**](https://example.com/tides)"),
        ('## moor <Badge text="beta" />', "## moor beta"),
        ('<Tab title="<img src=x> *a*">b</Tab>', "**&lt;img src=x> \\*a\\***\n\nb"),
        ('`<Tab title="a">`', '`<Tab title="a">`'),
    ],
)
def test_components_show_their_attributes(source, expected):
    assert read(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        '<Tab title="secret" hidden>secret</Tab>',
        'a <span hidden><Tab title="secret">secret</Tab></span>',
        '<!-- <Tab title="secret"> -->',
        """<div title='<Card title="a" href="/secret">'>a</div>""",
        "a {/* --> secret */} b",
        '```sh title="a secret"\nls\n```',
        "::: code-group\n:::\n```sh [secret]\nls\n```",
        "<div hidden>\n\n<CodeGroup>\n```sh secret\nls\n```\n</CodeGroup>\n\n</div>",
        "<Tabs items={['secret']} hidden></Tabs><Tab>a</Tab>",
        '<Span title="secret">a</Span>',
        '<Tab title="a" note="secret">b</Tab>',
    ],
)
def test_what_no_reader_is_shown_stays_out(source):
    assert "secret" not in read(source)
