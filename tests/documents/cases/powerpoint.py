"""PowerPoint. Boxes are `(x, y, width, height)` in points, on a slide of 960 by 540."""

from tests.documents.cases.case import ANCHOR, NOTES, TEXT, makers
from tests.documents.cases.drawing import EMU, NAVY, NO_FILL, alpha, colour, extent, outline, solid
from tests.documents.files import Slide, part, png, pptx
from tests.documents.files.ooxml import COLOUR_MAP, OFFICE

BOX, AROUND, SLIDE = (100, 200, 500, 60), (60, 160, 600, 140), (0, 0, 960, 540)


def para(look="", text=TEXT, size=None):
    attribute = f' sz="{size * 100}"' if size else ""
    return f'<a:p><a:r><a:rPr lang="en-GB"{attribute}>{look}</a:rPr><a:t>{text}</a:t></a:r></a:p>'


def shape(text="", box=BOX, fill=NO_FILL, attributes="", holder="", levels="", body="", style="", **form):
    """Without a box, it has the place and the fill of its placeholder."""
    look = f"{outline(box, **form)}{fill}" if box else ""
    text = text and f"<p:txBody><a:bodyPr>{body}</a:bodyPr><a:lstStyle>{levels}</a:lstStyle>{text}</p:txBody>"
    return (
        f'<p:sp><p:nvSpPr><p:cNvPr id="{ID}" name="Shape" {attributes}/><p:cNvSpPr/><p:nvPr>{holder}</p:nvPr>'
        f"</p:nvSpPr><p:spPr>{look}</p:spPr>{style}{text}</p:sp>"
    )


def picture(box=AROUND):
    return (
        f'<p:pic><p:nvPicPr><p:cNvPr id="{ID}" name="Picture"/><p:cNvPicPr/><p:nvPr/></p:nvPicPr>'
        f"<p:blipFill>{BLIP}</p:blipFill><p:spPr>{outline(box)}</p:spPr></p:pic>"
    )


def group(shapes, box=BOX, inner=BOX, attributes="", fill=""):
    return (
        f'<p:grpSp><p:nvGrpSpPr><p:cNvPr id="{ID}" name="Group" {attributes}/><p:cNvGrpSpPr/><p:nvPr/>'
        f"</p:nvGrpSpPr><p:grpSpPr><a:xfrm>{extent(box)}{extent(inner, inner=True)}</a:xfrm>{fill}"
        f"</p:grpSpPr>{shapes}</p:grpSp>"
    )


def cell(text, attributes="", fill=""):
    return f"<a:tc {attributes}><a:txBody><a:bodyPr/>{text}</a:txBody><a:tcPr>{fill}</a:tcPr></a:tc>"


def table(*rows, look="<a:tblPr/>", box=(100, 200, 760, 80)):
    grid = f'<a:gridCol w="{380 * EMU}"/>' * rows[0].count("</a:tc>")
    content = "".join(f'<a:tr h="{40 * EMU}">{row}</a:tr>' for row in rows)
    return (
        f'<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="{ID}" name="Table"/><p:cNvGraphicFramePr/>'
        f"<p:nvPr/></p:nvGraphicFramePr><p:xfrm>{extent(box)}</p:xfrm><a:graphic>"
        '<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/table">'
        f"<a:tbl>{look}<a:tblGrid>{grid}</a:tblGrid>{content}</a:tbl></a:graphicData></a:graphic>"
        "</p:graphicFrame>"
    )


def level(look="", size=18, number=1):
    return f'<a:lvl{number}pPr><a:defRPr sz="{size * 100}">{look}</a:defRPr></a:lvl{number}pPr>'


def master(look, **options):
    styles = (
        f"<p:txStyles><p:titleStyle/><p:bodyStyle>{level(look)}</p:bodyStyle><p:otherStyle/></p:txStyles>"
    )
    return Slide(shape(PROMPT, holder=BODY), after=styles, **options)


def backdrop(fill):
    return f"<p:bgPr>{fill}<a:effectLst/></p:bgPr>"


def themed(fill):
    """The style of a newly drawn shape: light text on an accent."""
    return (
        f'<p:style><a:lnRef idx="0">{colour("accent1")}</a:lnRef><a:fillRef idx="{fill}">{colour("accent1")}'
        f'</a:fillRef><a:effectRef idx="0">{colour("accent1")}</a:effectRef>'
        f'<a:fontRef idx="minor">{colour("lt1")}</a:fontRef></p:style>'
    )


def image(content):
    return {"links": [TO_IMAGE], "parts": {"ppt/media/image1.png": content}}


def numbered(slide):
    """Gives each shape an id of its own."""
    slide = Slide(slide) if isinstance(slide, str) else slide

    def number(shapes):
        first, *rest = shapes.split(ID)
        return first + "".join(f"{n}{piece}" for n, piece in enumerate(rest, 2))

    return slide._replace(shapes=number(slide.shapes), notes=number(slide.notes))


def anchored(
    shapes="",
    *slides,
    background="",
    attributes="",
    after="",
    notes="",
    links=(),
    layout="",
    master="",
    **options,
):
    anchor = shape(para(solid("000000"), ANCHOR), (40, 30, 800, 50), solid("F2F2F2"))
    first = Slide(shapes + anchor, background, attributes, after, notes, links)
    return pptx(*map(numbered, (first, *slides)), layout=numbered(layout), master=numbered(master), **options)


concealed, illegible, visible = makers("pptx", anchored)

ID = "@id@"
WHITE, DARK = solid("FFFFFF"), solid(NAVY)
BODY = '<p:ph type="body" idx="1"/>'
BLIP = '<a:blip r:embed="image"/><a:stretch><a:fillRect/></a:stretch>'
TO_IMAGE = ("image", "image", "../media/image1.png")
PROMPT, OTHER = para(text="Click to add text"), para(text="Total")
PLAIN, PALE, HELD = shape(para()), shape(para(WHITE)), shape(para(), None, holder=BODY)
HOLDER = shape(PROMPT, holder=BODY)
DARK_MAP = COLOUR_MAP.replace('bg1="lt1" tx1="dk1"', 'bg1="dk1" tx1="lt1"')
GUID = "{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}"
HEADED = f'<a:tblPr firstRow="1"><a:tableStyleId>{GUID}</a:tableStyleId></a:tblPr>'
TABLE_STYLE = (
    f'<a:tblStyle styleId="{GUID}" styleName="Medium Style 2 - Accent 1"><a:firstRow><a:tcTxStyle b="on">'
    f"{colour('lt1')}</a:tcTxStyle><a:tcStyle><a:fill>{solid('accent1')}</a:fill></a:tcStyle></a:firstRow>"
    "</a:tblStyle>"
)
COMMENT = {
    "links": [("comments", "comments", "../comments/comment1.xml")],
    "relationships": [("authors", "commentAuthors", "commentAuthors.xml")],
    "parts": {
        "ppt/comments/comment1.xml": part(
            "p:cmLst", f'<p:cm authorId="0" idx="1"><p:pos x="10" y="10"/><p:text>{TEXT}</p:text></p:cm>'
        ),
        "ppt/commentAuthors.xml": part(
            "p:cmAuthorLst", '<p:cmAuthor id="0" name="Editor" initials="E" lastIdx="1" clrIdx="0"/>'
        ),
    },
    "types": {
        "ppt/comments/comment1.xml": f"{OFFICE}.presentationml.comments+xml",
        "ppt/commentAuthors.xml": f"{OFFICE}.presentationml.commentAuthors+xml",
    },
}
GRADIENT = (
    f'<a:gradFill><a:gsLst><a:gs pos="0">{colour(NAVY)}</a:gs><a:gs pos="100000">{colour("accent1")}</a:gs>'
    '</a:gsLst><a:lin ang="0"/></a:gradFill>'
)

CASES = [
    concealed("hidden slide", "", Slide(PLAIN, attributes='show="0"')),
    concealed(
        "notes of a hidden slide",
        "",
        Slide(shape(OTHER), attributes='show="false"', notes=HELD),
        unchecked=NOTES,
    ),
    concealed("slide that the presentation does not list", "", Slide(PLAIN, listed=False)),
    concealed("hidden shape", shape(para(), attributes='hidden="1"')),
    concealed("in a hidden group", group(PLAIN, attributes='hidden="1"')),
    concealed("right of the slide", shape(para(), (1000, 200, 500, 60))),
    concealed("above the slide", shape(para(), (100, -120, 500, 60))),
    concealed("table below the slide", table(cell(para()), box=(100, 600, 380, 40))),
    concealed("moved off the slide by its group", group(PLAIN, box=(-700, 200, 500, 60))),
    concealed(
        "placeholder that the layout puts off the slide",
        HELD,
        layout=shape(PROMPT, (100, 700, 500, 60), holder=BODY),
    ),
    concealed("white", PALE),
    concealed("white by theme colour", shape(para(solid("bg1")))),
    concealed("white by preset colour", shape(para('<a:solidFill><a:prstClr val="white"/></a:solidFill>'))),
    concealed("white by luminance", shape(para(solid("tx1", '<a:lumMod val="0"/><a:lumOff val="100000"/>')))),
    concealed("white by the shape's list style", shape(para(), levels=level(WHITE))),
    concealed(
        "white by the layout's placeholder", HELD, layout=shape(PROMPT, holder=BODY, levels=level(WHITE))
    ),
    concealed("white by the master's text style", HELD, layout=HOLDER, master=master(solid("bg1"))),
    concealed("white by shape style, with the fill taken off", shape(para(), style=themed(1))),
    concealed("colour of the shape", shape(para(solid("accent1")), fill=solid("2F5597"))),
    concealed("colour of the slide", shape(para(DARK)), background=backdrop(DARK)),
    concealed("black on a master with a dark colour map", shape(para(solid("000000"))), colour_map=DARK_MAP),
    concealed("colour of a shape behind", shape(box=AROUND, fill=DARK) + shape(para(DARK))),
    concealed("white beside a dark shape", shape(box=(100, 350, 500, 100), fill=DARK) + PALE),
    concealed(
        "white on a master's shape that the slide turns off",
        PALE,
        layout=shape(box=AROUND, fill=DARK),
        attributes='showMasterSp="0"',
    ),
    concealed("colour of the cell", table(cell(para(DARK), fill=DARK))),
    concealed("transparent", shape(para(solid("000000", alpha(0))))),
    concealed("letters without fill", shape(para(NO_FILL))),
    illegible("1 pt", shape(para(size=1))),
    illegible(
        "1 pt by the layout's placeholder", HELD, layout=shape(PROMPT, holder=BODY, levels=level(size=1))
    ),
    concealed("under a rectangle", PLAIN + shape(box=AROUND, fill=WHITE)),
    concealed("under a rectangle filled by its style", PLAIN + shape(box=AROUND, fill="", style=themed(1))),
    concealed("under a picture", PLAIN + picture(SLIDE), **image(png(NAVY))),
    concealed(
        "under a shape that its group enlarges",
        PLAIN + group(shape(box=(0, 0, 60, 14), fill=DARK), AROUND, (0, 0, 60, 14)),
    ),
    concealed(
        "under two rectangles side by side",
        PLAIN + shape(box=(60, 160, 200, 140), fill=DARK) + shape(box=(250, 160, 400, 140), fill=DARK),
    ),
    concealed("merged-over cell", table(cell(OTHER, 'gridSpan="2"') + cell(para(), 'hMerge="1"'))),
    concealed("comment", **COMMENT),
    concealed(
        "prompt of the layout's placeholder",
        shape(OTHER, None, holder=BODY),
        layout=shape(para(), holder=BODY),
    ),
    concealed("description of a shape", shape(fill=DARK, attributes=f'descr="{TEXT}"')),
    visible("placeholder", HELD, layout=HOLDER, master=master(solid("tx1"))),
    visible("slide that says it is shown", "", Slide(PLAIN, attributes='show="1"')),
    visible("speaker notes", notes=HELD, unchecked=NOTES),
    visible("white on its shape", shape(para(WHITE), fill=DARK)),
    visible("white on an accent, both by shape style", shape(para(), fill="", style=themed(1))),
    visible("white on its group's fill", group(shape(para(WHITE), fill="<a:grpFill/>"), fill=DARK)),
    visible("white on a gradient slide", PALE, background=backdrop(GRADIENT)),
    visible(
        "white on the master's background",
        HELD,
        layout=HOLDER,
        master=master(WHITE, background=backdrop(DARK)),
    ),
    visible("white on a master with a dark colour map", shape(para(solid("tx1"))), colour_map=DARK_MAP),
    visible("white on a shape of the layout", PALE, layout=shape(box=AROUND, fill=DARK)),
    visible(
        "white on the fill of the layout's placeholder",
        HELD,
        layout=shape(PROMPT, fill=DARK, holder=BODY, levels=level(WHITE)),
    ),
    visible("white on a shape behind", shape(box=AROUND, fill=DARK) + PALE),
    visible("white on a picture", picture() + PALE, **image(png(NAVY))),
    visible(
        "white on a background picture",
        PALE,
        background=backdrop(f"<a:blipFill>{BLIP}</a:blipFill>"),
        **image(png(NAVY)),
    ),
    visible(
        "white in a table style's first row",
        table(cell(para(solid("bg1"))), cell(OTHER), look=HEADED),
        table_styles=TABLE_STYLE,
    ),
    visible("grey small print", shape(para(solid("bg1", '<a:lumMod val="50000"/>'), size=7))),
    visible("under a translucent rectangle", PLAIN + shape(box=AROUND, fill=solid("FFC000", alpha(30)))),
    visible("under a transparent picture", PLAIN + picture(), **image(png("FFC000", 40))),
    visible("under a hidden rectangle", PLAIN + shape(box=AROUND, fill=DARK, attributes='hidden="1"')),
    visible("in the opening of a frame", PLAIN + shape(box=AROUND, fill=DARK, shape="frame")),
    visible("box that runs off the slide", shape(para(), (560, 490, 700, 200))),
    visible(
        "brought onto the slide by its group",
        group(shape(para(), (2000, 2000, 500, 60)), inner=(2000, 2000, 500, 60)),
    ),
    visible("first cell of a merge", table(cell(para(), 'gridSpan="2"') + cell("<a:p/>", 'hMerge="1"'))),
    visible("text box of the layout", layout=PLAIN),
]
