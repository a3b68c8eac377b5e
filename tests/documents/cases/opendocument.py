"""OpenDocument text, spreadsheets and presentations."""

from tests.documents.cases.case import ANCHOR, MARKUP, NOTES, TEXT, makers
from tests.documents.files import odp, ods, odt, png


def style(name, family, content="", attributes=""):
    return f'<style:style style:name="{name}" style:family="{family}" {attributes}>{content}</style:style>'


def props(kind, attributes):
    return f"<style:{kind}-properties {attributes}/>"


def ink(colour):
    return props("text", f'fo:color="{colour}"')


def para(content=TEXT, name=""):
    return f'<text:p text:style-name="{name}">{content}</text:p>' if name else f"<text:p>{content}</text:p>"


def cell(content, attributes="", tag="table-cell"):
    return f'<table:{tag} office:value-type="string" {attributes}>{content}</table:{tag}>'


def row(cells, attributes=""):
    return f"<table:table-row {attributes}>{cells}</table:table-row>"


def table(rows, columns="<table:table-column/>", attributes='table:name="First"'):
    return f"<table:table {attributes}>{columns}{rows}</table:table>"


def place(x, y, width, height):
    return f'svg:x="{x}cm" svg:y="{y}cm" svg:width="{width}cm" svg:height="{height}cm"'


def paint(name, attributes, text=""):
    return style(name, "graphic", props("graphic", f'draw:stroke="none" {attributes}') + text)


def frame(content, box=(3, 6, 16, 2), attributes="", name="Clear"):
    return (
        f'<draw:frame draw:style-name="{name}" {place(*box)} {attributes}>'
        f"<draw:text-box>{content}</draw:text-box></draw:frame>"
    )


NAVY = "#1f2a44"
WHITE, HIDDEN, TINY = (
    ink("#ffffff"),
    props("text", 'text:display="none"'),
    props("text", 'fo:font-size="1pt"'),
)
DARK, DARK_FILL = f'fo:background-color="{NAVY}"', f'draw:fill="solid" draw:fill-color="{NAVY}"'
SMALL = props("text", 'fo:font-size="7pt" fo:color="#777777"')
OTHER, SPAN = para("Total"), para(f'<text:span text:style-name="T">{TEXT}</text:span>')
WHO = "<dc:creator>Editor</dc:creator><dc:date>2024-01-01T00:00:00</dc:date>"
COMMENT = f"<office:annotation>{WHO}{para()}</office:annotation>"
SPANS_TWO = 'table:number-columns-spanned="2"'
MERGED = row(cell(OTHER, SPANS_TWO) + cell(para(), tag="covered-table-cell"))
TWO_COLUMNS = '<table:table-column table:number-columns-repeated="2"/>'


def span(look):
    return style("T", "text", look)


def changes(kind, content=""):
    return (
        f'<text:tracked-changes><text:changed-region xml:id="c1" text:id="c1"><text:{kind}>'
        f"<office:change-info>{WHO}</office:change-info>{content}</text:{kind}></text:changed-region>"
        "</text:tracked-changes>"
    )


def section(attributes):
    return f'<text:section text:name="Part" {attributes}>{para()}</text:section>'


def text_file(body="", before="", look="", **options):
    return odt(before + para(ANCHOR, look) + body + para("The end.", look), **options)


concealed, illegible, visible = makers("odt", text_file)

STYLED = para(name="P")
TEXTS = [
    concealed("hidden span", SPAN, automatic=span(HIDDEN)),
    concealed(
        "hidden by a paragraph style's parent",
        STYLED,
        styles=style("Aside", "paragraph", HIDDEN),
        automatic=style("P", "paragraph", attributes='style:parent-style-name="Aside"'),
    ),
    concealed("hidden section", section('text:display="none"')),
    concealed("section hidden by a condition", section('text:display="condition" text:condition="ooow:1"')),
    concealed(
        "hidden-text field",
        para(
            f'<text:hidden-text text:condition="ooow:1" text:string-value="{TEXT}" text:is-hidden="true">'
            f"{TEXT}</text:hidden-text>"
        ),
    ),
    concealed(
        "hidden-paragraph field",
        para(f'<text:hidden-paragraph text:condition="ooow:1" text:is-hidden="true"/>{TEXT}'),
    ),
    concealed("white", SPAN, automatic=span(WHITE)),
    concealed("white by paragraph style", STYLED, styles=style("P", "paragraph", WHITE)),
    concealed(
        "white in a footer",
        master=f"<style:footer>{SPAN}</style:footer>",
        master_automatic=span(WHITE),
        automatic=span(ink("#000000")),
    ),
    concealed(
        "colour of the paragraph's background",
        STYLED,
        automatic=style("P", "paragraph", props("paragraph", DARK) + ink(NAVY)),
    ),
    illegible("1 pt", SPAN, automatic=span(TINY)),
    illegible(
        "tiny by a percentage of the parent style",
        STYLED,
        styles=style("Body", "paragraph", props("text", 'fo:font-size="12pt"'))
        + style("P", "paragraph", props("text", 'fo:font-size="8%"'), 'style:parent-style-name="Body"'),
    ),
    concealed(
        "tracked deletion",
        para('Kept.<text:change text:change-id="c1"/>'),
        before=changes("deletion", para()),
        unchecked=MARKUP,
    ),
    concealed("comment", para(f"A remark.{COMMENT}")),
    concealed("covered cell", table(MERGED, TWO_COLUMNS)),
    visible(
        "white on a span's background", SPAN, automatic=span(props("text", f'fo:color="#ffffff" {DARK}'))
    ),
    visible(
        "white on a paragraph's background",
        STYLED,
        styles=style("P", "paragraph", props("paragraph", DARK) + WHITE),
    ),
    visible(
        "white in a dark cell",
        table(row(cell(SPAN, 'table:style-name="C"'))),
        automatic=span(WHITE) + style("C", "table-cell", props("table-cell", DARK)),
    ),
    visible(
        "white on a dark page",
        SPAN,
        automatic=span(WHITE) + style("Light", "paragraph", WHITE),
        page=DARK,
        look="Light",
    ),
    visible("grey small print", SPAN, automatic=span(SMALL)),
    visible("section whose condition is false", section('text:display="condition" text:condition="ooow:0"')),
    visible(
        "tracked insertion",
        para(f'<text:change-start text:change-id="c1"/>{TEXT}<text:change-end text:change-id="c1"/>'),
        before=changes("insertion"),
    ),
    visible(
        "footnote",
        para(
            'See the note.<text:note text:id="n1" text:note-class="footnote"><text:note-citation>1'
            f"</text:note-citation><text:note-body>{para()}</text:note-body></text:note>"
        ),
    ),
    visible("header", master=f"<style:header>{para()}</style:header>"),
    visible(
        "text box",
        para(frame(para(), attributes='text:anchor-type="paragraph"')),
        styles=paint("Clear", 'draw:fill="none"'),
    ),
]


def column(attributes=""):
    return f'<table:table-column table:style-name="Wide" {attributes}/>'


def sheet_file(rows="", columns="", sheets="", automatic="", **options):
    first = table(row(cell(para(ANCHOR), 'table:style-name="Default"')) + rows, columns or column() * 2)
    automatic += style("Wide", "table-column", props("table-column", 'style:column-width="8cm"'))
    options["styles"] = style("Default", "table-cell") + options.get("styles", "")
    return ods(first + sheets, automatic=automatic, **options)


def second_sheet(display):
    return {
        "sheets": table(PLAIN, attributes='table:name="Second" table:style-name="S"'),
        "automatic": style("S", "table", props("table", f'table:display="{display}"')),
    }


def cells(look="", attributes=""):
    return style("C", "table-cell", look, attributes)


def when(condition):
    return {
        "styles": style("Pale", "table-cell", WHITE),
        "automatic": cells(
            f'<style:map style:condition="{condition}" style:apply-style-name="Pale" '
            'style:base-cell-address="First.A2"/>'
        ),
    }


concealed, illegible, visible = makers("ods", sheet_file)

PLAIN, IN_STYLE = row(cell(para())), row(cell(para(), 'table:style-name="C"'))
COLLAPSED = 'table:visibility="collapse"'
TWO_COLLAPSED = column() + column(f'{COLLAPSED} table:number-columns-repeated="2"') + column()
SHEETS = [
    concealed("hidden sheet", **second_sheet("false")),
    concealed("hidden row", row(cell(para()), COLLAPSED)),
    concealed("filtered row", row(cell(para()), 'table:visibility="filter"')),
    concealed("hidden column", row(cell(OTHER) + cell(para())), column() + column(COLLAPSED)),
    concealed(
        "in repeated hidden columns",
        row('<table:table-cell table:number-columns-repeated="2"/>' + cell(para())),
        TWO_COLLAPSED,
    ),
    concealed("white", IN_STYLE, automatic=cells(WHITE)),
    concealed(
        "white by the column's default style",
        PLAIN,
        column('table:default-cell-style-name="C"'),
        automatic=cells(WHITE),
    ),
    concealed("white by conditional style", IN_STYLE, **when("cell-content()!=0")),
    illegible("1 pt", IN_STYLE, automatic=cells(TINY)),
    concealed("covered cell", MERGED),
    concealed("comment", row(cell(COMMENT + OTHER))),
    visible("second sheet", **second_sheet("true")),
    visible(
        "column after repeated hidden ones",
        row('<table:table-cell table:number-columns-repeated="3"/>' + cell(para())),
        TWO_COLLAPSED,
    ),
    visible("row in an open group", f"<table:table-row-group>{PLAIN}</table:table-row-group>"),
    visible("white on a dark cell", IN_STYLE, automatic=cells(props("table-cell", DARK) + WHITE)),
    visible("conditional style that does not apply", IN_STYLE, **when("cell-content()=5")),
    visible("first cell of a merge", row(cell(para(), SPANS_TWO) + "<table:covered-table-cell/>")),
]


def slide(shapes, name="First", look="Plain"):
    return (
        f'<draw:page draw:name="{name}" draw:style-name="{look}" draw:master-page-name="Standard">'
        f"{shapes}</draw:page>"
    )


def backdrop(name, attributes):
    return style(name, "drawing-page", props("drawing-page", attributes))


def slide_file(shapes="", slides="", look="", automatic="", **options):
    automatic += backdrop("Plain", look) + paint("Clear", 'draw:fill="none"')
    automatic += paint("Card", 'draw:fill="solid" draw:fill-color="#f2f2f2"')
    anchor = frame(para(ANCHOR), (1, 1, 24, 2), name="Card")
    return odp(slide(anchor + shapes) + slides, automatic=automatic, **options)


concealed, illegible, visible = makers("odp", slide_file)

BOX, PALE = frame(para()), frame(SPAN)
PANEL = f'<draw:rect draw:style-name="Panel" {place(2, 5, 19, 4)}/>'
LAYERS = (
    '<draw:layer-set><draw:layer draw:name="layout"/><draw:layer draw:name="Off" draw:display="none"/>'
    "</draw:layer-set>"
)
PHOTO = (
    f'<draw:frame draw:style-name="Clear" {place(2, 5, 19, 4)}>'
    '<draw:image xlink:href="Pictures/photo.png" xlink:type="simple"/></draw:frame>'
)
SLIDES = [
    concealed(
        "hidden slide",
        slides=slide(BOX, "Second", "Off"),
        automatic=backdrop("Off", 'presentation:visibility="hidden"'),
    ),
    concealed("hidden shape", frame(para(), attributes='draw:display="none"')),
    concealed("on a hidden layer", frame(para(), attributes='draw:layer="Off"'), layers=LAYERS),
    concealed("right of the slide", frame(para(), (30, 6, 16, 2))),
    concealed("in a group above the slide", f"<draw:g>{frame(para(), (3, -6, 16, 2))}</draw:g>"),
    concealed("white", PALE, automatic=span(WHITE)),
    concealed(
        "white by the frame's style",
        frame(para(), name="Pale"),
        styles=paint("Pale", 'draw:fill="none"', WHITE),
    ),
    concealed("colour of the slide", PALE, look=DARK_FILL, automatic=span(ink(NAVY))),
    illegible("1 pt", PALE, automatic=span(TINY)),
    concealed("under a rectangle", BOX + PANEL, automatic=paint("Panel", DARK_FILL)),
    concealed("under a picture", BOX + PHOTO, parts={"Pictures/photo.png": png("1F2A44")}),
    concealed("comment", COMMENT),
    visible(
        "white on its frame", frame(SPAN, name="Panel"), automatic=span(WHITE) + paint("Panel", DARK_FILL)
    ),
    visible("white on a shape behind", PANEL + PALE, automatic=span(WHITE) + paint("Panel", DARK_FILL)),
    visible(
        "white on a picture", PHOTO + PALE, automatic=span(WHITE), parts={"Pictures/photo.png": png("1F2A44")}
    ),
    visible(
        "white on the master's background",
        PALE,
        automatic=span(WHITE),
        master_automatic=backdrop("Night", DARK_FILL),
        master_attributes='draw:style-name="Night"',
    ),
    visible(
        "under a translucent rectangle",
        BOX + PANEL,
        automatic=paint("Panel", f'{DARK_FILL} draw:opacity="20%"'),
    ),
    visible("box that runs off the slide", frame(para(), (14, 14, 20, 5))),
    visible(
        "speaker notes",
        "<presentation:notes>"
        + frame(para(), attributes='presentation:class="notes"')
        + "</presentation:notes>",
        unchecked=NOTES,
    ),
]

CASES = [*TEXTS, *SHEETS, *SLIDES]
