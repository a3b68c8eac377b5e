"""Word."""

from tests.documents.cases.case import ANCHOR, MARKUP, TEXT, makers
from tests.documents.cases.drawing import EMU, NAVY, NO_FILL, alpha, outline, solid
from tests.documents.files import docx, png, theme


def val(tag, value):
    return f'<w:{tag} w:val="{value}"/>'


def shade(fill):
    return f'<w:shd w:val="clear" w:color="auto" w:fill="{fill}"/>'


def run(look="", text=TEXT, tag="t"):
    return f'<w:r><w:rPr>{look}</w:rPr><w:{tag} xml:space="preserve">{text}</w:{tag}></w:r>'


def para(content, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{content}</w:p>"


def line(look="", paragraph=""):
    return para(run(look), paragraph)


def style(name, look="", kind="paragraph", base="", paragraph="", more=""):
    return (
        f'<w:style w:type="{kind}" w:styleId="{name}">{val("name", name)}{base and val("basedOn", base)}'
        f"{paragraph and f'<w:pPr>{paragraph}</w:pPr>'}<w:rPr>{look}</w:rPr>{more}</w:style>"
    )


def cell(content, look=""):
    return f'<w:tc><w:tcPr><w:tcW w:w="8000" w:type="dxa"/>{look}</w:tcPr>{content}</w:tc>'


def table(*cells, look=""):
    """One column, so each cell is a row."""
    rows = "".join(f"<w:tr>{each}</w:tr>" for each in cells)
    grid = '<w:tblGrid><w:gridCol w:w="8000"/></w:tblGrid>'
    return f"<w:tbl><w:tblPr>{look}</w:tblPr>{grid}{rows}</w:tbl><w:p/>"


def floating(graphic, kind, box, behind=False, attributes=""):
    x, y, width, height = (length * EMU for length in box)
    return (
        '<w:drawing><wp:anchor distT="0" distB="0" distL="0" distR="0" simplePos="0" relativeHeight="9" '
        f'behindDoc="{behind:d}" locked="0" layoutInCell="1" allowOverlap="1"><wp:simplePos x="0" y="0"/>'
        f'<wp:positionH relativeFrom="page"><wp:posOffset>{x}</wp:posOffset></wp:positionH>'
        f'<wp:positionV relativeFrom="page"><wp:posOffset>{y}</wp:posOffset></wp:positionV>'
        f'<wp:extent cx="{width}" cy="{height}"/><wp:wrapNone/><wp:docPr id="7" name="Shape" {attributes}/>'
        f'<a:graphic><a:graphicData uri="{kind}">{graphic}</a:graphicData></a:graphic>'
        "</wp:anchor></w:drawing>"
    )


def shape(content="", fill=NO_FILL, box=(72, 200, 400, 60), fallback="", **options):
    text = content and f"<wps:txbx><w:txbxContent>{content}</w:txbxContent></wps:txbx>"
    graphic = (
        f"<wps:wsp><wps:cNvSpPr/><wps:spPr>{outline((0, 0, *box[2:]))}{fill}<a:ln>{NO_FILL}</a:ln></wps:spPr>"
        f"{text}<wps:bodyPr/></wps:wsp>"
    )
    drawing = floating(
        graphic, "http://schemas.microsoft.com/office/word/2010/wordprocessingShape", box, **options
    )
    return (
        f'<w:r><mc:AlternateContent><mc:Choice Requires="wps">{drawing}</mc:Choice>'
        f"<mc:Fallback>{fallback}</mc:Fallback></mc:AlternateContent></w:r>"
    )


def picture(box, **options):
    graphic = (
        '<pic:pic><pic:nvPicPr><pic:cNvPr id="0" name="Picture"/><pic:cNvPicPr/></pic:nvPicPr><pic:blipFill>'
        '<a:blip r:embed="image"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>'
        f"<pic:spPr>{outline((0, 0, *box[2:]))}</pic:spPr></pic:pic>"
    )
    kind = "http://schemas.openxmlformats.org/drawingml/2006/picture"
    return f"<w:r>{floating(graphic, kind, box, **options)}</w:r>"


def vml(content, css="", fill="white"):
    return (
        '<w:pict><v:rect style="position:absolute;margin-left:0;margin-top:90pt;width:400pt;height:60pt;'
        f'z-index:1;{css}" fillcolor="{fill}" stroked="f"><v:textbox><w:txbxContent>{content}'
        "</w:txbxContent></v:textbox></v:rect></w:pict>"
    )


def field(code, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return para(begin + run("", code, "instrText") + separate + run("", result) + end)


def notes(kind, *texts):
    rules = "".join(
        f'<w:{kind} w:type="{rule}" w:id="{n}"><w:p><w:r><w:{rule}/></w:r></w:p></w:{kind}>'
        for n, rule in enumerate(("separator", "continuationSeparator"), -1)
    )
    return rules + "".join(
        f'<w:{kind} w:id="{n}">{para(f"<w:r><w:{kind}Ref/></w:r>" + run("", text))}</w:{kind}>'
        for n, text in enumerate(texts, 1)
    )


def cites(kind, look=""):
    return para(run("", "See the note.") + f'<w:r><w:rPr>{look}</w:rPr><w:{kind}Reference w:id="1"/></w:r>')


def tracked(kind, content):
    return f'<w:{kind} w:id="5" w:author="Editor" w:date="2024-01-01T00:00:00Z">{content}</w:{kind}>'


def banner(first_row):
    return val("tblStyle", "Banner") + f'<w:tblLook w:val="00{first_row * 2}0" w:firstRow="{first_row}"/>'


def anchored(body="", anchor_look="", **options):
    return docx(para(run(anchor_look, ANCHOR), '<w:spacing w:after="600"/>') + body, **options)


concealed, illegible, visible = makers("docx", anchored)

VANISH, WHITE = "<w:vanish/>", val("color", "FFFFFF")
EVEN = '<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>'
"""Without kerning, a run's shading is as wide however it is spelt."""
SHOWN = "LibreOffice prints the text of a shape that Word hides"
OTHER = para(run("", "An ordinary line."))
SECOND_LINE = (50, 100, 500, 60)
IMAGE = {
    "relationships": [("image", "image", "media/image1.png")],
    "parts": {"word/media/image1.png": png(NAVY)},
}
DARK_PAGE = {"background": f'<w:background w:color="{NAVY}"/>', "settings": "<w:displayBackgroundShape/>"}
BANNER = style(
    "Banner",
    kind="table",
    more=f'<w:tblStylePr w:type="firstRow"><w:rPr>{WHITE}</w:rPr>'
    f"<w:tcPr>{shade(NAVY)}</w:tcPr></w:tblStylePr>",
)
COMMENTED = (
    f'<w:commentRangeStart w:id="0"/>{run("", "A remark.")}<w:commentRangeEnd w:id="0"/>'
    '<w:r><w:commentReference w:id="0"/></w:r>'
)

CASES = [
    concealed("hidden run", line(VANISH)),
    concealed(
        "hidden run inside a sentence",
        para(run("", "Before ") + run(val("vanish", "true")) + run("", "after.")),
    ),
    concealed(
        "hidden by character style", line(val("rStyle", "Aside")), styles=style("Aside", VANISH, "character")
    ),
    concealed("hidden by paragraph style", line("", val("pStyle", "Aside")), styles=style("Aside", VANISH)),
    concealed(
        "hidden by a style's grandparent",
        line("", val("pStyle", "C")),
        styles=style("A", VANISH) + style("B", base="A") + style("C", "<w:i/>", base="B"),
    ),
    concealed(
        "hidden run in a link",
        para(f'<w:hyperlink r:id="link">{run(VANISH)}</w:hyperlink>'),
        relationships=[("link", "hyperlink", "https://example.com/")],
    ),
    concealed("hidden run in a header", header=line(VANISH)),
    concealed("hidden run in a text box", para(shape(OTHER + line(VANISH)))),
    concealed("white", line(WHITE)),
    concealed("white by theme colour", line('<w:color w:val="FFFFFF" w:themeColor="background1"/>')),
    concealed("white by paragraph style", line("", val("pStyle", "Pale")), styles=style("Pale", WHITE)),
    concealed(
        "white by the document's defaults",
        line(),
        styles=f"<w:docDefaults><w:rPrDefault><w:rPr>{WHITE}</w:rPr></w:rPrDefault></w:docDefaults>",
        anchor_look=val("color", "000000"),
    ),
    concealed(
        "white by table style",
        table(cell(line()), look=val("tblStyle", "Pale")),
        styles=style("Pale", WHITE, "table"),
    ),
    concealed("white in a footer", footer=line(WHITE)),
    concealed(
        "white below a table style's dark first row",
        table(cell(OTHER), cell(line(WHITE)), look=banner(1)),
        styles=BANNER,
    ),
    concealed(
        "white where the table style's first row is off",
        table(cell(line(WHITE)), cell(OTHER), look=banner(0)),
        styles=BANNER,
    ),
    concealed(
        "white on white shading in a dark cell",
        table(cell(line(EVEN + WHITE + shade("FFFFFF")), shade(NAVY))),
    ),
    concealed("black on black highlight", line(EVEN + val("color", "000000") + val("highlight", "black"))),
    concealed("colour of the paragraph's shading", line(val("color", NAVY), shade(NAVY))),
    concealed("colour of the cell's shading", table(cell(line(val("color", "D9E2F3")), shade("D9E2F3")))),
    concealed("colour of the page", line(val("color", NAVY)), **DARK_PAGE),
    concealed("white in a text box without fill", para(shape(line(WHITE)))),
    concealed(
        "transparent text fill",
        line(
            '<w:color w:val="000000"/><w14:textFill><w14:solidFill><w14:srgbClr w14:val="000000">'
            '<w14:alpha w14:val="100000"/></w14:srgbClr></w14:solidFill></w14:textFill>'
        ),
        unchecked="LibreOffice ignores this text effect",
    ),
    illegible("nearly white", line(val("color", "FCFCFC"))),
    illegible("1 pt", line(val("sz", 2))),
    illegible(
        "1 pt by character style",
        line(val("rStyle", "Dust")),
        styles=style("Dust", val("sz", 2), "character"),
    ),
    illegible("squeezed to 1% of its width", line(val("w", 1))),
    concealed("tracked deletion", para(tracked("del", run(tag="delText"))), unchecked=MARKUP),
    concealed("source of a tracked move", para(tracked("moveFrom", run())), unchecked=MARKUP),
    concealed(
        "comment", para(COMMENTED), comments=f'<w:comment w:id="0" w:author="Editor">{line()}</w:comment>'
    ),
    concealed(
        "footnote that nothing refers to", cites("footnote"), footnotes=notes("footnote", "A source.", TEXT)
    ),
    concealed("endnote that nothing refers to", endnotes=notes("endnote", TEXT)),
    concealed("header that no section uses", header=line(), references=""),
    concealed(
        "first-page header without a title page",
        header=line(),
        references='<w:headerReference w:type="first" r:id="header"/>',
    ),
    concealed("merged-over cell", table(cell(OTHER, val("vMerge", "restart")), cell(line(), "<w:vMerge/>"))),
    concealed("field code", field(f' HYPERLINK "https://example.com/" \\o "{TEXT}" ', "A link")),
    concealed(
        "document variable", settings=f'<w:docVars><w:docVar w:name="note" w:val="{TEXT}"/></w:docVars>'
    ),
    concealed(
        "unchosen item of a drop-down list",
        para(
            '<w:sdt><w:sdtPr><w:dropDownList><w:listItem w:displayText="Yes" w:value="1"/>'
            f'<w:listItem w:displayText="{TEXT}" w:value="2"/></w:dropDownList></w:sdtPr>'
            f"<w:sdtContent>{run('', 'Yes')}</w:sdtContent></w:sdt>"
        ),
    ),
    concealed("hidden text box", para(shape(line(), attributes='hidden="1"')), unchecked=SHOWN),
    concealed("hidden VML text box", para(f"<w:r>{vml(line(), 'visibility:hidden')}</w:r>"), unchecked=SHOWN),
    concealed("fallback that differs from the text box", para(shape(OTHER, fallback=vml(line())))),
    concealed("under a white rectangle", para(run() + shape(fill=solid("FFFFFF"), box=SECOND_LINE))),
    concealed("under a picture", para(run() + picture(SECOND_LINE)), **IMAGE),
    concealed(
        "text box behind an opaque one",
        para(shape(line(), behind=True) + shape(OTHER, solid("D9E2F3"), (60, 190, 440, 90))),
    ),
    visible("plain", line()),
    visible("hidden turned off", line(val("vanish", 0))),
    visible(
        "style's hiding turned off by the run",
        line(val("vanish", "false"), val("pStyle", "Aside")),
        styles=style("Aside", VANISH),
    ),
    visible("only the paragraph mark is hidden", line("", f"<w:rPr>{VANISH}</w:rPr>") + OTHER),
    visible(
        "hidden only in web layout",
        line("<w:webHidden/>"),
        unchecked="LibreOffice hides it in print layout too",
    ),
    visible(
        "style that is hidden from the gallery",
        line("", val("pStyle", "Quiet")),
        styles=f'<w:style w:type="paragraph" w:styleId="Quiet">{val("name", "Quiet")}<w:hidden/></w:style>',
    ),
    visible("white on run shading", line(WHITE + shade(NAVY))),
    visible("white on highlight", line(WHITE + val("highlight", "darkBlue"))),
    visible(
        "white on a style's shading",
        line("", val("pStyle", "Bar")),
        styles=style("Bar", WHITE, paragraph=shade(NAVY)),
    ),
    visible(
        "white on a solid pattern", line(WHITE, f'<w:shd w:val="solid" w:color="{NAVY}" w:fill="FFFFFF"/>')
    ),
    visible("white in a dark cell", table(cell(line(WHITE), shade(NAVY)))),
    visible(
        "white in a table style's dark first row",
        table(cell(line()), cell(OTHER), look=banner(1)),
        styles=BANNER,
    ),
    visible("white on a dark page", line(WHITE), **DARK_PAGE),
    visible(
        "white in a text box filled by the theme",
        para(shape(line(WHITE), solid("accent2"))),
        theme=theme(accent2="7B1E1E"),
    ),
    visible("white in a dark VML text box", para(f"<w:r>{vml(line(WHITE), fill='#1f2a44')}</w:r>")),
    visible(
        "white on a picture behind the text", para(run(WHITE) + picture(SECOND_LINE, behind=True)), **IMAGE
    ),
    visible(
        "white on a shape that the header puts behind the page",
        line(WHITE),
        header=para(shape(fill=solid(NAVY), box=SECOND_LINE, behind=True)),
    ),
    visible("automatic colour on black shading", line(val("color", "auto"), shade("000000"))),
    visible("grey small print", line(val("color", "7F7F7F") + val("sz", 12))),
    visible("tracked insertion", para(tracked("ins", run()))),
    visible(
        "once hidden, by a tracked change of format", line(tracked("rPrChange", f"<w:rPr>{VANISH}</w:rPr>"))
    ),
    visible("footnote", cites("footnote"), footnotes=notes("footnote", TEXT)),
    visible("endnote", cites("endnote"), endnotes=notes("endnote", TEXT)),
    visible("header", header=line()),
    visible(
        "first cell of a merge", table(cell(line(), val("vMerge", "restart")), cell("<w:p/>", "<w:vMerge/>"))
    ),
    visible("field result", field(' HYPERLINK "https://example.com/" ', TEXT)),
    visible("text box with its fallback", para(shape(line(), fallback=vml(line())))),
    visible(
        "under a translucent rectangle", para(run() + shape(fill=solid("FFFF00", alpha(30)), box=SECOND_LINE))
    ),
]
