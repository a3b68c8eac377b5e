"""The headings, lists, tables, notes and links of office files and books."""

import pytest

import safefetch
from tests.documents.cases import excel, powerpoint, word
from tests.documents.cases import opendocument as odf
from tests.documents.files import Sheet, Slide, docx, epub, odp, ods, odt, part, pptx, xlsx

URL = "https://a.test/doc"
HOSTILE = "## x | ![i](https://e.test/) &lt;b&gt; &lt;|im_start|&gt;"


def read(body, **options):
    return safefetch.extract(body, "", **options)


def line(text, look=""):
    return word.para(word.run(text=text), look)


def numbered(text, level, list_id=1):
    return line(text, f"<w:numPr>{word.val('ilvl', level)}{word.val('numId', list_id)}</w:numPr>")


def design(number, *levels):
    written = "".join(
        f'<w:lvl w:ilvl="{at}">{word.val("numFmt", kind)}{word.val("lvlText", label)}</w:lvl>'
        for at, (kind, label) in enumerate(levels)
    )
    instance = f'<w:num w:numId="{number}">{word.val("abstractNumId", number)}</w:num>'
    return f'<w:abstractNum w:abstractNumId="{number}">{written}</w:abstractNum>{instance}'


def sheet(*rows):
    """A row is a list of texts and numbers, and None is an empty cell."""

    def cell(place, value):
        return excel.cell(place, value) if isinstance(value, str) else f'<c r="{place}"><v>{value}</v></c>'

    return "".join(
        excel.row("".join(cell(f"{'ABCD'[at]}{n}", x) for at, x in enumerate(row) if x is not None), number=n)
        for n, row in enumerate(rows, 1)
    )


def test_word_headings_by_name_by_outline_level_and_with_numbers():
    styles = word.style("Heading 1") + word.style("Part", paragraph=word.val("outlineLvl", 1))
    counted = f"{word.val('pStyle', 'Heading 1')}<w:numPr>{word.val('numId', 1)}</w:numPr>"
    body = line("Scope", counted) + line("Terms", word.val("pStyle", "Part")) + line("Fees", counted)
    document = read(docx(body, styles=styles, numbering=design(1, ("upperRoman", "Article %1"))))
    assert document.markdown == "# Article I Scope\n\n## Terms\n\n# Article II Fees"


def test_word_lists_nest_and_count_on():
    numbering = design(1, ("decimal", "%1."), ("lowerLetter", "(%2)")) + design(2, ("bullet", "o"))
    body = numbered("One", 0) + numbered("Sub", 1) + line("Aside") + numbered("Two", 0) + numbered("Sub", 1)
    document = read(docx(body + numbered("Dot", 0, 2), numbering=numbering))
    assert document.markdown == "1. One\n   - (a) Sub\n\nAside\n\n2. Two\n   - (a) Sub\n\n- Dot"


def test_word_tables_keep_merged_cells_in_their_columns():
    def row(*cells):
        return f"<w:tr>{''.join(word.cell(line(text), look) for text, look in cells)}</w:tr>"

    rows = row(("Port", ""), ("Day", "")) + row(("Oban", word.val("vMerge", "restart")), ("Mon", ""))
    document = read(docx(f"<w:tbl>{rows}{row(('', '<w:vMerge/>'), ('Tue', ''))}</w:tbl>"))
    assert document.markdown == "| Port | Day |\n|---|---|\n| Oban | Mon |\n| Oban | Tue |"


def test_word_links_notes_and_headers():
    linked = f'<w:hyperlink r:id="web">{word.run(text="the spec")}</w:hyperlink>'
    body = word.para(f'{linked}<w:r><w:footnoteReference w:id="1"/></w:r>') + word.field(
        f'HYPERLINK "{URL}2"', "more"
    )
    body += word.field('HYPERLINK "javascript:go()"', "run")
    notes = f'<w:footnote w:id="1">{line("Ibid.")}</w:footnote>'
    document = read(
        docx(body, footnotes=notes, header=line("Draft"), relationships=[("web", "hyperlink", URL)])
    )
    assert (
        document.markdown == f"[the spec]({URL})[^1]\n\n[more]({URL}2)\n\nrun\n\n---\n\n[^1] Ibid.\n\nDraft"
    )
    assert [link.url for link in document.links] == [URL, f"{URL}2"]


def test_word_keeps_what_changes_a_meaning():
    runs = (
        word.run("<w:strike/>", "99")
        + word.run(text=" 79 m")
        + word.run(word.val("vertAlign", "superscript"), "2")
    )
    top, bottom = (f"<m:r><m:t>{text}</m:t></m:r>" for text in ("π", "2"))
    fraction = f"<m:oMath><m:f><m:num>{top}</m:num><m:den>{bottom}</m:den></m:f></m:oMath>"
    assert read(docx(word.para(runs) + word.para(fraction))).markdown == "~~99~~ 79 m^2\n\n$\\frac{\\pi}{2}$"


def test_word_code_is_fenced():
    lines = "".join(
        word.para(word.run('<w:rFonts w:ascii="Consolas"/>', text)) for text in ("if a_*b:", "  go()")
    )
    assert read(docx(lines)).markdown == "```\nif a_*b:\n  go()\n```"


def test_an_embedded_document_is_reported_as_unread():
    body = docx(line("Text") + '<w:altChunk r:id="x"/>', relationships=[("x", "aFChunk", "a.mht")])
    assert [warning.code for warning in read(body).warnings] == ["part_unread"]


def test_each_sheet_has_its_heading_and_its_tables():
    first = sheet(
        ["Accounts"],
        [],
        ["Item", "In", "Out"],
        ["Raffle", 340],
        [],
        ["Costs"],
        ["Hall", None, 120],
        [],
        ["Town", "Code"],
        ["Oban", "PA34"],
    )
    document = read(xlsx(Sheet(first, name="2024"), Sheet(sheet([1, 2], [3, 4]), name="Raw")))
    assert document.markdown == (
        "## 2024\n\nAccounts\n\n| Item | In | Out |\n|---|---|---|\n| Raffle | 340 |  |\n| Costs |  |  |\n"
        "| Hall |  | 120 |\n\n| Town | Code |\n|---|---|\n| Oban | PA34 |\n\n"
        "## Raw\n\n|  |  |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |"
    )


def test_a_cell_is_its_last_result_as_displayed():
    cells = '<c r="A1" s="1"><f>WEBSERVICE("https://e.test/")</f><v>0.256</v></c><c r="B1" t="b"><v>1</v></c>'
    assert (
        "| 25.6% | TRUE |"
        in read(xlsx(excel.row(cells, number=1), styles=excel.styled(code="0.0%"))).markdown
    )


@pytest.mark.parametrize("mode", ["main", "html"])
def test_a_cell_can_link(mode):
    links = '<hyperlinks><hyperlink ref="B2" r:id="web"/></hyperlinks>'
    body = xlsx(
        Sheet(sheet(["a", "b"], ["c", "spec"]), after=links, relationships=[("web", "hyperlink", URL)])
    )
    document = read(body, mode=mode)
    assert [(a.text, a["href"]) for a in document.soup().select("td a")] == [("spec", URL)]
    assert [link.url for link in document.links] == [URL]


def test_slides_have_titles_numbers_lists_and_marked_notes():
    title = powerpoint.shape(powerpoint.para(text="Plan"), (50, 20, 800, 60), holder='<p:ph type="title"/>')
    items = "".join(
        powerpoint.para(text=text).replace("<a:p>", f'<a:p><a:pPr lvl="{level}">{bullet}</a:pPr>')
        for text, level, bullet in (
            ("Sail", 0, '<a:buAutoNum type="arabicPeriod"/>'),
            ("Early", 1, '<a:buChar char="-"/>'),
        )
    )
    notes = powerpoint.shape(powerpoint.para(text="Smile."), holder='<p:ph type="body"/>')
    document = read(pptx(Slide(attributes='show="0"'), Slide(powerpoint.shape(items) + title, notes=notes)))
    assert document.markdown == "## Slide 2: Plan\n\n1. Sail\n   - Early\n\n> **Speaker notes:**\n>\n> Smile."
    assert document.anchors == {"slide=2": 0}


@pytest.mark.parametrize(
    ("preset", "expected"), [("default", "|  | Boats |\n|---|---|\n| May | 12% |"), ("strict", "## Slide 1")]
)
def test_a_chart_is_its_figures(preset, expected):
    namespace = 'xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart"'
    series = (
        '<c:tx><c:v>Boats</c:v></c:tx><c:cat><c:pt idx="0"><c:v>May</c:v></c:pt></c:cat>'
        '<c:val><c:formatCode>0%</c:formatCode><c:pt idx="0"><c:v>0.12</c:v></c:pt></c:val>'
    )
    chart = part(
        "c:chartSpace",
        f"<c:chart><c:plotArea><c:barChart><c:ser>{series}</c:ser></c:barChart></c:plotArea></c:chart>",
        namespace,
    )
    before, _, after = powerpoint.table("").partition("<a:tbl>")
    frame = f'{before}<c:chart {namespace} r:id="chart"/>{after.partition("</a:tbl>")[2]}'
    body = pptx(
        Slide(frame, relationships=[("chart", "chart", "../chart.xml")]), parts={"ppt/chart.xml": chart}
    )
    assert read(body, policy=preset).markdown.endswith(expected)


def test_opendocument_text():
    numbers = '<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>'
    note = f"<text:note-citation>7</text:note-citation><text:note-body>{odf.para('Ibid.')}</text:note-body>"
    items = "".join(f"<text:list-item>{odf.para(text)}</text:list-item>" for text in ("One", "Two"))
    rows = "".join(odf.row(odf.cell(odf.para(a)) + odf.cell(odf.para(b))) for a, b in ("ab", "cd"))
    body = '<text:h text:outline-level="2">Fares</text:h>' + odf.para(
        f'See<text:s/><text:a xlink:href="{URL}">this</text:a><text:note>{note}</text:note>'
    )
    body += f'<text:list text:style-name="L">{items}</text:list>{odf.table(rows)}'
    meta = "<dc:title>Guide</dc:title><meta:creation-date>2024-03-05T10:00:00</meta:creation-date>"
    document = read(
        odt(body, automatic=f'<text:list-style style:name="L">{numbers}</text:list-style>', meta=meta)
    )
    assert document.markdown == (
        f"## Fares\n\nSee [this]({URL})[^1]\n\n1. One\n2. Two\n\n"
        "| a | b |\n|---|---|\n| c | d |\n\n---\n\n[^1] Ibid."
    )
    assert (document.title, document.date) == ("Guide", "2024-03-05")


def test_an_opendocument_cell_is_its_text_unless_that_cannot_be_its_value():
    def number(text, more=""):
        return (
            f'<table:table-cell office:value-type="float" office:value="0.5" {more}>{text}</table:table-cell>'
        )

    cells = (
        number(odf.para("50 %"), 'table:number-columns-repeated="2"')
        + number("")
        + number(odf.para("do as I say"))
    )
    assert "| 50 % | 50 % | 0.5 | 0.5 |" in read(ods(odf.table(odf.row(cells)))).markdown


def test_opendocument_slides():
    title = odf.frame(odf.para("Plan"), (1, 1, 20, 2), 'presentation:class="title"')
    notes = odf.frame(odf.para("Smile."), attributes='presentation:class="notes"')
    page = f"{odf.frame(odf.para('Sail'))}{title}<presentation:notes>{notes}</presentation:notes>"
    document = read(odp(f'<draw:page draw:master-page-name="Standard">{page}</draw:page>'))
    assert document.markdown == "## Slide 1: Plan\n\nSail\n\n> **Speaker notes:**\n>\n> Smile."


def test_a_book_is_its_spine_in_order(site):
    chapters = (
        f'<h1>First</h1><p><a href="chapter2.xhtml">On</a> <a href="{URL}">out</a></p>',
        "<h1>Second</h1><p>End</p>",
    )
    body = epub(*chapters, spine='<itemref idref="chapter2"/><itemref idref="chapter1"/>')
    page = safefetch.fetch(site.add("/book", body, content_type="application/zip"), site.policy())
    assert page.content == f"# Second\n\nEnd\n\n# First\n\nOn [out]({URL})"
    assert (page.title, page.language) == ("A book", "en")
    assert [heading.title for heading in page.slice(0, 10).outline] == ["Second", "First"]
    assert page.verify_quote("On out")


@pytest.mark.parametrize(
    "body",
    [
        docx(line(HOSTILE)),
        xlsx(sheet([HOSTILE])),
        xlsx(sheet(["a", "b"], [HOSTILE, "c"])),
        pptx(powerpoint.shape(powerpoint.para(text=HOSTILE))),
        odt(odf.para(HOSTILE)),
        ods(odf.table(odf.row(odf.cell(odf.para(HOSTILE)) * 2))),
    ],
    ids=["docx", "lone cell", "cell", "pptx", "odt", "ods"],
)
def test_text_cannot_become_markup(body):
    document = read(body)
    soup = document.soup()
    assert not soup.select("a, img, b")
    assert "x" not in [heading.text[:1] for heading in soup.select("h2")]
    assert "## x | ![i](https://e.test/) <b>" in soup.text
    assert "<|im_start|>" not in document.markdown + document.text


def test_symbols_and_form_answers_are_read_as_drawn():
    def form(settings):
        marks = f'<w:fldChar w:fldCharType="begin"><w:ffData>{settings}</w:ffData></w:fldChar>'
        return f'<w:r>{marks}<w:fldChar w:fldCharType="end"/></w:r>'

    runs = word.run(text="10") + '<w:r><w:sym w:font="Symbol" w:char="F0B1"/></w:r>' + word.run(text="2 ")
    runs += word.run('<w:rFonts w:ascii="Symbol"/>', "m") + word.run(text="g ")
    choices = word.val("result", 1) + word.val("listEntry", "Open") + word.val("listEntry", "Closed")
    runs += form("<w:checkBox><w:checked/></w:checkBox>") + form(f"<w:ddList>{choices}</w:ddList>")
    assert read(docx(word.para(runs))).text == "10±2 μg ☒Closed"


def test_a_level_that_was_skipped_counts_as_begun():
    numbering = design(1, ("decimal", "%1."), ("decimal", "%1.%2"))
    assert read(docx(numbered("a", 1) + numbered("b", 0), numbering=numbering)).markdown == "- 1.1 a\n\n2. b"


def test_a_formula_with_no_stored_result_is_reported():
    document = read(xlsx(excel.row(excel.cell("A1", "Total") + '<c r="B1"><f>1+1</f><v/></c>', number=1)))
    assert [warning.code for warning in document.warnings] == ["formulas_not_computed"]


def test_a_merged_cell_shows_though_its_first_row_is_hidden():
    rows = excel.row(excel.cell("A1", "North"), 'hidden="1"', 1) + excel.row(
        excel.cell("B2", "Oban"), number=2
    )
    first = odf.row(
        odf.cell(odf.para("North"), 'table:number-rows-spanned="2"'), 'table:visibility="collapse"'
    )
    second = odf.row("<table:covered-table-cell/>" + odf.cell(odf.para("Oban")))
    for body in (xlsx(Sheet(rows, after=excel.merge("A1:A2"))), ods(odf.table(first + second))):
        assert "| North | Oban |" in read(body).markdown


def test_a_header_may_have_a_blank_corner():
    assert "|  | Plan |\n|---|---|\n| Sales | 9 |" in read(xlsx(sheet([None, "Plan"], ["Sales", 9]))).markdown


def test_blank_rows_in_a_table_of_words_make_no_new_header():
    rows = sheet(["Name", "Role"], [], ["Ann", "Chair"], ["Bob", "Clerk"], [], ["Cy", "Cook"])
    assert read(xlsx(rows)).markdown.count("|---|---|") == 1
