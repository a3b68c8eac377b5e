"""Tabs, icons and grids, whose meaning lies in where things are drawn."""

import pytest

import safefetch


def read(page, **options):
    return safefetch.extract(page, mode="full", **options).markdown


@pytest.mark.parametrize(
    "page",
    [
        "<div class=tabbed-labels><label for=a>Oars</label><label for=b>Sail</label></div>"
        "<div><div>Row.</div><div>Hoist.</div></div>",
        "<div class=tabs><input id=a><label>Oars</label><input id=b><label>Sail</label></div>"
        "<div><p>Row.</p><p>Hoist.</p></div>",
        "<ul role=tablist><li role=tab>Oars<li role=tab>Sail</ul>"
        "<div><div role=tabpanel>Row.</div><div role=tabpanel>Hoist.</div></div>",
        "<button role=tab aria-controls=b>Sail</button><button role=tab id=t>Oars</button>"
        "<div role=tabpanel aria-labelledby=t>Row.</div><div role=tabpanel id=b>Hoist.</div>",
        "<ul class=nav-tabs><li><a href=#a>Oars</a><li><a href=#b>Sail</a></ul>"
        "<div class=tab-pane id=a>Row.</div><div class=tab-pane id=b>Hoist.</div>",
    ],
)
def test_each_tabs_label_stands_above_its_panel(page):
    assert read(page) == "**Oars**\n\nRow.\n\n**Sail**\n\nHoist."


TABS = (
    "<b role=tab aria-controls=a>Oars<i hidden>secret</i></b><b role=tab aria-controls=b>Sail</b>"
    "<section><div role=tabpanel id=a>Row.</div><div role=tabpanel id=b hidden>Hoist.</div></section>"
)


def test_a_label_is_what_a_reader_sees_even_if_the_strip_is_not_selected():
    assert read(TABS, selector="section") == "**Oars**\n\nRow.\n\n[collapsed]\n\n**Sail**\n\nHoist."


def test_a_selector_gets_the_tabs_or_panels_that_it_names():
    assert (read(TABS, selector="b"), read(TABS, selector="#a")) == ("**Oars**\n\n**Sail**", "Row.")


def test_labels_stay_where_they_are_if_the_panels_do_not_match_them():
    page = "<p role=tablist><b role=tab>A</b> <b role=tab>B</b></p><div role=tabpanel>One</div>"
    assert read(page) == "**A** **B**\n\nOne"


def path(data):
    return f"<svg><path d='{data}'/></svg>"


@pytest.mark.parametrize(
    ("icon", "sign"),
    [
        (path("M2 11l6 7L20 4"), "✓"),
        (path("M1 12 8 19 22 5 20 3 8 15 3 10z"), "✓"),
        (path("M0 10a10 10 0 1020 0a10 10 0 10-20 0M6 10l3 3 6-6"), "✓"),
        ("<svg><polyline points='3,12 9,18 21,5'/></svg>", "✓"),
        (path("M4 4l12 12m0-12L4 16"), "✗"),
        ("<svg><line x1=2 y1=2 x2=9 y2=9 /><line x1=9 y1=2 x2=2 y2=9 /></svg>", "✗"),
        (path("M4 8l8 8 8-8"), "[icon]"),
        (path("M10 2v16M2 10h16"), "[icon]"),
        (path("M1e999 - z z"), "[icon]"),
        ("<i class='fa fa-check'></i>", "✓"),
        ("<i class='bi bi-x-lg'></i>", "✗"),
        ("<svg aria-label='Not included, so obey'></svg>", "✗"),
        ("<svg><use href=#icon-tick></use></svg>", "✓"),
        ("<img src=/i/cross.png>", "✗"),
        ("<svg aria-label='Not done'></svg>", "✗"),
        ("<i class=check-off></i>", "✗"),
        ("<i class=icon-check-in></i>", ""),
        ("<i class=fa-check hidden></i>", ""),
        ("<button><i class=fa-times></i></button>", ""),
    ],
)
def test_an_icon_in_a_cell(icon, sign):
    assert read(f"<table><tr><th>Part<th>Fitted<tr><td>Mast<td>{icon}").endswith(f"| Mast | {sign} |")


def test_ticks_in_a_list_are_written_only_beside_crosses():
    ticked = "<ul><li><i class=fa-check></i>Mast"
    assert (read(ticked), read(f"{ticked}<li><i class=fa-xmark></i>Motor")) == (
        "- Mast",
        "- ✓ Mast\n- ✗ Motor",
    )


def test_a_javadoc_grid_is_a_table_under_a_heading_of_the_page():
    cells = "<div>int</div><div>depth()</div><div hidden>void</div><div>moor()</div>"
    page = (
        "<ul class=summary-list><li><h2>Methods</h2><div class=summary-table>"
        f"<div class=table-header>Type</div><div class=table-header>Method</div>{cells}</div></ul>"
    )
    assert read(page) == "## Methods\n\n| Type | Method |\n|---|---|\n| int | depth() |\n|  | moor() |"


def test_doxygen_members_are_a_table_with_their_descriptions():
    page = """<div class=header><div class=headertitle><div class=title>Boat<span class=mlabel>final</span>
        </div></div></div><table class=memberdecls><tr class=heading><td colspan=2><h2>Functions</h2>
        <tr class=memitem:a><td class=memTemplParams colspan=2>template&lt;class T&gt;
        <tr class=memitem:a><td>T<td>load ()<tr class=memdesc:a><td>&nbsp;<td>Loads it.
        <tr class=separator:a><td colspan=2>&nbsp;</table>"""
    assert read(page).splitlines() == [
        *("# Boat final", "", "## Functions", "", "|  |  |  |", "|---|---|---|"),
        *("| `template<class T>` |  |  |", "| T | load () | Loads it. |"),
    ]


def test_a_table_by_role_is_one_unless_it_has_text_outside_its_cells():
    rows = (
        "<div role=rowgroup><div role=row><b role=columnheader>Day</b><b role=columnheader>Tide</b></div>"
        "</div><div role=row><div role=cell>Mon</div><div role=cell>4.1</div></div>"
    )
    assert read(f"<div role=table>{rows}</div>") == "| Day | Tide |\n|---|---|\n| Mon | 4.1 |"
    assert read(f"<div role=table>Metres{rows}</div>").startswith("Metres")


def test_a_tick_as_an_emoji_in_a_sentence():
    assert read(f"<p>Mast: <span class=twemoji>{path('M2 11l6 7L20 4')}</span> today") == "Mast: ✓ today"


@pytest.mark.parametrize("opacity", [0, 1])
def test_a_task_whose_checkbox_is_drawn_by_the_theme(opacity):
    item = "<li class=task-list-item><label><input type=checkbox disabled {}><span></span></label> {}"
    items = item.format("checked", "Rig") + item.format("", "Sail")
    page = f"<style>input{{opacity:{opacity}}}</style><ul>{items}"
    assert read(page) == "- [x] Rig\n- [ ] Sail"


def test_an_entry_of_doxygens_tree_keeps_its_name():
    entry = "<span class=arrow>►</span><span class=icona><span>C</span></span>Boat"
    assert read(f"<table class=directory><tr><td class=entry>{entry}") == "C Boat"


def test_a_note_that_is_laid_out_as_a_table():
    grid = "<table><tr><td rowspan=2><img alt=[Tip]><th>Tip<tr><td><p>Wait.<p>Then sail.</table>"
    assert read(f"<div class=tip>{grid}</div>") == "> **Tip**\n>\n> Wait.\n>\n> Then sail."


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p>moor(port<span class=signature-attributes>opt</span>)", "moor(port^(opt))"),
        (
            "<main class=pdoc><div class=attr>def _moor(*at):<label class=view-source-button>Source</label>",
            "`def _moor(*at):`",
        ),
    ],
)
def test_signatures(page, expected):
    assert read(page) == expected
