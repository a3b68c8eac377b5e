import pytest
from hypothesis import given
from hypothesis import strategies as st


def table(name, caption="", head="<tr><th>{0} item<th>{0} price"):
    rows = "".join(f"<tr><td>{name.lower()}{n}<td>{n} coins" for n in range(200))
    rows = rows.replace("tool150", "spanner").replace("tool20<", "hammer<")
    return f"<table>{caption}{head.format(name)}{rows}</table>"


CAPTIONED = {
    "caption": lambda name, text: table(name, f'<caption id="{name}">{text}</caption>'),
    "paragraph": lambda name, text: f'<p id="{name}"><b>{text}</b></p>{table(name)}',
    "figure": lambda name, text: f"<figure><figcaption>{text}</figcaption>{table(name)}</figure>",
    "below": lambda name, text: f"<figure>{table(name)}<figcaption>{text}</figcaption></figure>",
}


@pytest.mark.parametrize("write", CAPTIONED.values(), ids=CAPTIONED)
def test_a_row_comes_with_its_own_header_and_caption(served, write):
    page = served("<h1>Shop</h1>" + write("Fruit", "Table 9.9. Sweet") + write("Tool", "Table 9.10. Sharp"))
    found = page.search("spanner", 600)
    assert found.content.index("| Tool item | Tool price |") < found.content.index("| spanner | 150 coins |")
    assert found.passages[-1].heading == "Shop > Table 9.10. Sharp"
    assert "Sweet" not in found.content
    assert all(page.content[p.start_index : p.end_index] in found.content for p in found.passages)


@pytest.mark.parametrize("write", CAPTIONED.values(), ids=CAPTIONED)
def test_a_caption_names_nothing_after_its_table(served, write):
    page = served("<h1>Shop</h1>" + write("Fruit", "Sweet things") + table("Tool") + "<p>Closed on Sundays.")
    for query in ("spanner", "sundays"):
        assert "Sweet" not in page.search(query, 600).content


def test_rows_share_one_header(served):
    found = served(table("Tool")).search("hammer spanner", 600)
    assert [found.content.count(text) for text in ("Tool item", "| hammer |", "| spanner |")] == [1, 1, 1]


@pytest.mark.parametrize(
    "head",
    ["<tr><th colspan=2>Stock<th>Other<tr><th>Name<th>Cost<th>Note", "<tr><td>Name<td>Cost<td>Note"],
    ids=["two rows", "unmarked"],
)
def test_a_header_may_be_in_the_first_row(served, head):
    assert "| Name | Cost | Note |" in served(table("Tool", head=head)).search("spanner", 600).content


def test_the_header_tells_like_rows_apart(served):
    rows = "".join(f"<tr><td>{year}<td>{{0}}{year % 100}" for year in range(1950, 2000))
    page = "".join(
        f"<table><tr><th>Year<th>{name}{rows.format(name[0])}</table>" for name in ("Rain", "Snow")
    )
    assert "| 1980 | S80 |" in served(page).search("snow in 1980", 200).content


@pytest.mark.parametrize(
    ("content_type", "header", "row"),
    [
        ("text/csv", "item,price", "tool{0},{0}"),
        ("text/plain", "| item | price |\n|---|---|", "| tool{0} | {0} |"),
    ],
)
def test_rows_of_plain_text_come_with_their_header(served, content_type, header, row):
    found = served("\n".join([header, *map(row.format, range(300))]), content_type).search("tool150", 400)
    assert header in found.content
    assert row.format(150) in found.content


PIECES = [
    *(
        "<table>",
        "</table>",
        "<tr><th>needle<th>b",
        "<tr><td>needle<td>hay",
        f"<tr><td>{'hay ' * 60}<td>needle",
    ),
    *("<caption>needle</caption>", "<p id=a>needle", "<h2>hay</h2>", "<ul><li>", "<blockquote>", "<figure>"),
    *("<figcaption>hay</figcaption>", f"<p>{'hay ' * 20}needle.<a href=#a>[1]</a> Hay."),
]


@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join),
    st.sampled_from(["full", "html"]),
    st.integers(1, 1500),
    st.floats(0, 0.9),
)
def test_passages_never_overlap_or_overflow(served, body, mode, max_length, share):
    page = served(f"<p>Top</p>{body}", mode=mode)
    found = page.view(query="needle", start_index=int(share * page.total_length), max_length=max_length)
    edges = [edge for passage in found.passages for edge in (passage.start_index, passage.end_index)]
    assert len(found.content) <= max_length
    assert edges == sorted(edges)
