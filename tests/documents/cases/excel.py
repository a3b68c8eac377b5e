"""Excel."""

from tests.documents.cases.case import ANCHOR, TEXT, makers
from tests.documents.cases.drawing import EMU, NAVY, NO_FILL, outline, solid
from tests.documents.files import Sheet, part, theme, xlsx
from tests.documents.files.ooxml import OFFICE


def cell(place="A3", text=TEXT, style=0):
    return f'<c r="{place}" s="{style}" t="inlineStr"><is><t>{text}</t></is></c>'


def row(cells, attributes="", number=3):
    return f'<row r="{number}" {attributes}>{cells}</row>'


def rgb(value, tag="color"):
    return f'<{tag} rgb="FF{value}"/>'


def filled(colour):
    return f'<patternFill patternType="solid">{colour}</patternFill>'


def styled(colour="", fill="", size=11, code="", more=""):
    """A style sheet in which style 1 is as described."""
    formats = code and f'<numFmts count="1"><numFmt numFmtId="164" formatCode="{code}"/></numFmts>'
    plain = '<xf numFmtId="0" fontId="0" fillId="0" borderId="0"'
    return (
        f'{formats}<fonts count="2"><font><sz val="11"/><color theme="1"/><name val="Arial"/></font>'
        f'<font><sz val="{size}"/>{colour}<name val="Arial"/></font></fonts><fills count="3">'
        '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
        f'<fill>{fill or "<patternFill/>"}</fill></fills><borders count="1"><border/></borders>'
        f'<cellStyleXfs count="1">{plain}/></cellStyleXfs><cellXfs count="2">{plain} xfId="0"/>'
        f'<xf numFmtId="{164 if code else 0}" fontId="1" fillId="{2 if fill else 0}" borderId="0" xfId="0" '
        'applyNumberFormat="1" applyFont="1" applyFill="1"/></cellXfs>'
        f'<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>{more}'
    )


def rule(formula, kind='type="expression"'):
    return (
        f'<conditionalFormatting sqref="A2:A9"><cfRule {kind} dxfId="0" priority="1">'
        f"<formula>{formula}</formula></cfRule></conditionalFormatting>"
    )


def change(look):
    return f'<dxfs count="1"><dxf>{look}</dxf></dxfs>'


def merge(area):
    return f'<mergeCells count="1"><mergeCell ref="{area}"/></mergeCells>'


def drawn(text="", fill=NO_FILL, attributes=""):
    """The options for a shape over rows 2 to 5."""
    body = (
        text
        and f'<xdr:txBody><a:bodyPr/><a:p><a:r><a:rPr sz="1100"/><a:t>{text}</a:t></a:r></a:p></xdr:txBody>'
    )
    shape = (
        f'<xdr:absoluteAnchor><xdr:pos x="0" y="{20 * EMU}"/><xdr:ext cx="{320 * EMU}" cy="{55 * EMU}"/>'
        f'<xdr:sp><xdr:nvSpPr><xdr:cNvPr id="2" name="Shape" {attributes}/><xdr:cNvSpPr/></xdr:nvSpPr>'
        f"<xdr:spPr>{outline((0, 20, 320, 55))}{fill}</xdr:spPr>{body}</xdr:sp><xdr:clientData/>"
        "</xdr:absoluteAnchor>"
    )
    return {
        "after": '<drawing r:id="drawing"/>',
        "links": [("drawing", "drawing", "../drawings/drawing1.xml")],
        "parts": {"xl/drawings/drawing1.xml": part("xdr:wsDr", shape)},
        "types": {"xl/drawings/drawing1.xml": f"{OFFICE}.drawing+xml"},
    }


def anchored(rows="", *sheets, columns="", before="", after="", links=(), styles="", **options):
    before += f'<cols><col min="1" max="1" width="55" customWidth="1"/>{columns}</cols>'
    first = Sheet(
        row(cell("A1", ANCHOR), 'ht="15" customHeight="1"', 1) + rows, before, after, relationships=links
    )
    return xlsx(first, *sheets, styles=styles or styled(), **options)


concealed, illegible, visible = makers("xlsx", anchored)

WHITE, DARK = rgb("FFFFFF"), filled(rgb(NAVY, "fgColor"))
PLAIN, STYLED, SHARED = row(cell()), row(cell(style=1)), row('<c r="A3" t="s"><v>0</v></c>')
IN_C = row(cell("A3", "Left") + cell("C3"))
TURNS_WHITE = styled(more=change(f"<font>{WHITE}</font>"))
ZERO = "LibreOffice takes a size of zero for the default size"
COMMENT_BOX = (
    '<xml xmlns:v="urn:schemas-microsoft-com:vml" xmlns:x="urn:schemas-microsoft-com:office:excel">'
    '<v:shape id="_x0000_s1025" type="#_x0000_t202" style="position:absolute;width:108pt;height:59pt;'
    'visibility:hidden"><v:textbox/><x:ClientData ObjectType="Note"><x:Row>0</x:Row><x:Column>0</x:Column>'
    "</x:ClientData></v:shape></xml>"
)
COMMENT = (
    '<authors><author>Editor</author></authors><commentList><comment ref="A1" authorId="0">'
    f"<text><r><t>{TEXT}</t></r></text></comment></commentList>"
)
TABLE = part(
    "table",
    f'<tableColumns count="1"><tableColumn id="1" name="{TEXT}"/></tableColumns>'
    '<tableStyleInfo name="TableStyleMedium2" showRowStripes="1"/>',
    'id="1" name="Table1" displayName="Table1" ref="A3:A4"',
)

CASES = [
    concealed("hidden sheet", "", Sheet(PLAIN, state="hidden")),
    concealed("very hidden sheet", "", Sheet(SHARED, state="veryHidden"), shared_strings=[f"<t>{TEXT}</t>"]),
    concealed(
        "defined name",
        workbook=f'<definedNames><definedName name="note">"{TEXT}"</definedName></definedNames>',
    ),
    concealed("sheet that the workbook does not list", "", Sheet(PLAIN, listed=False)),
    concealed("hidden row", row(cell(), 'hidden="1"')),
    concealed(
        "row in a collapsed group",
        row(cell(), 'hidden="true" outlineLevel="1"') + row(cell("A4", "Total"), 'collapsed="1"', 4),
    ),
    concealed("row of no height", row(cell(), 'ht="0" customHeight="1"'), unchecked=ZERO),
    concealed("hidden column", IN_C, columns='<col min="3" max="3" width="40" hidden="1" customWidth="1"/>'),
    concealed(
        "inside a range of hidden columns", IN_C, columns='<col min="2" max="16384" width="9" hidden="1"/>'
    ),
    concealed(
        "column of no width", IN_C, columns='<col min="3" max="3" width="0" customWidth="1"/>', unchecked=ZERO
    ),
    concealed(
        "hidden column, and cells without addresses",
        row((cell(text="Left") + cell()).replace(' r="A3"', "")),
        columns='<col min="2" max="2" width="40" hidden="1"/>',
    ),
    concealed("white", STYLED, styles=styled(WHITE)),
    concealed("white by theme colour", STYLED, styles=styled('<color theme="0"/>')),
    concealed("white by indexed colour", STYLED, styles=styled('<color indexed="9"/>')),
    concealed("white by tint", STYLED, styles=styled('<color theme="4" tint="1"/>')),
    concealed(
        "white by an accent of the theme",
        STYLED,
        styles=styled('<color theme="5"/>'),
        theme=theme(accent2="FFFFFF"),
    ),
    concealed(
        "white run of a shared string",
        SHARED,
        shared_strings=[f'<r><t>Total: </t></r><r><rPr><sz val="11"/>{WHITE}</rPr><t>{TEXT}</t></r>'],
    ),
    concealed("colour of the fill", STYLED, styles=styled(rgb(NAVY), DARK)),
    concealed("blanked by number format", STYLED, styles=styled(code=";;;")),
    concealed("replaced by number format", STYLED, styles=styled(code="0;0;0;&quot;n/a&quot;")),
    concealed("white by number format", STYLED, styles=styled(code="0;0;0;[White]@")),
    concealed("white by conditional format", PLAIN, after=rule("TRUE"), styles=TURNS_WHITE),
    concealed(
        "blanked by conditional format",
        PLAIN,
        after=rule('""', 'type="cellIs" operator="notEqual"'),
        styles=styled(more=change('<numFmt numFmtId="165" formatCode=";;;"/>')),
    ),
    illegible("1 pt", STYLED, styles=styled(size=1)),
    illegible("nearly white", STYLED, styles=styled(rgb("FBFBFB"))),
    concealed("merged over from the left", row(cell(text="Title") + cell("B3")), after=merge("A3:B3")),
    concealed("merged over from above", row(cell("A2", "Title"), number=2) + PLAIN, after=merge("A2:A4")),
    concealed(
        "comment",
        after='<legacyDrawing r:id="box"/>',
        links=[("comments", "comments", "../comments1.xml"), ("box", "vmlDrawing", "../drawings/box.vml")],
        parts={"xl/comments1.xml": part("comments", COMMENT), "xl/drawings/box.vml": COMMENT_BOX},
        types={"xl/comments1.xml": f"{OFFICE}.spreadsheetml.comments+xml"},
    ),
    concealed("shared string that no cell uses", SHARED, shared_strings=["<t>Total</t>", f"<t>{TEXT}</t>"]),
    concealed(
        "phonetic reading", SHARED, shared_strings=[f'<t>Total</t><rPh sb="0" eb="5"><t>{TEXT}</t></rPh>']
    ),
    concealed("string in a formula", row(f'<c r="A3"><f>12+N("{TEXT}")</f><v>12</v></c>')),
    concealed("hidden text box", **drawn(TEXT, attributes='hidden="1"')),
    concealed("cell under a rectangle", PLAIN, **drawn(fill=solid("FFFFFF"))),
    visible("shared string", SHARED, shared_strings=[f"<t>{TEXT}</t>"]),
    visible("sheet after a hidden one", "", Sheet(row(cell(text="Draft")), state="hidden"), Sheet(PLAIN)),
    visible("row that says it is not hidden", row(cell(), 'hidden="0" outlineLevel="1"')),
    visible(
        "summary row of a collapsed group",
        row(cell("A2", "Detail"), 'hidden="1" outlineLevel="1"', 2) + row(cell(), 'collapsed="1"'),
    ),
    visible(
        "row where unused rows are hidden",
        row(cell(), 'ht="15" customHeight="1"'),
        before='<sheetFormatPr defaultRowHeight="15" zeroHeight="1"/>',
    ),
    visible("column after a hidden one", IN_C, columns='<col min="2" max="2" width="9" hidden="1"/>'),
    visible("white on a dark fill", STYLED, styles=styled(WHITE, DARK)),
    visible(
        "white on a darkened theme fill",
        STYLED,
        styles=styled('<color theme="0"/>', filled('<fgColor theme="0" tint="-0.5"/>')),
    ),
    visible(
        "white on a gradient",
        STYLED,
        styles=styled(
            WHITE,
            f'<gradientFill degree="90"><stop position="0">{rgb(NAVY)}</stop>'
            f'<stop position="1">{rgb("2F5597")}</stop></gradientFill>',
        ),
    ),
    visible(
        "white on a conditional fill",
        STYLED,
        after=rule("LEN(A2)&gt;0"),
        styles=styled(WHITE, more=change(f"<fill><patternFill>{rgb(NAVY, 'bgColor')}</patternFill></fill>")),
    ),
    visible(
        "white in a table style's header",
        STYLED + row(cell("A4", "Value"), number=4),
        styles=styled('<color theme="0"/>'),
        after='<tableParts count="1"><tablePart r:id="table"/></tableParts>',
        links=[("table", "table", "../tables/table1.xml")],
        parts={"xl/tables/table1.xml": TABLE},
        types={"xl/tables/table1.xml": f"{OFFICE}.spreadsheetml.table+xml"},
        unchecked="LibreOffice does not paint Excel's table styles",
    ),
    visible(
        "black run in a white cell",
        row('<c r="A3" s="1" t="s"><v>0</v></c>'),
        styles=styled(WHITE),
        shared_strings=[f'<r><rPr><sz val="11"/>{rgb("000000")}</rPr><t>{TEXT}</t></r>'],
    ),
    visible(
        "conditional format that does not apply",
        PLAIN,
        after=rule("0", 'type="cellIs" operator="equal"'),
        styles=TURNS_WHITE,
    ),
    visible("number format that blanks only numbers", STYLED, styles=styled(code=";;;@")),
    visible("number format that blanks only zero", STYLED, styles=styled(code="0;-0;")),
    visible("grey small print", STYLED, styles=styled(rgb("7F7F7F"), size=6)),
    visible("first cell of a merge", PLAIN, after=merge("A3:B4")),
    visible(
        "result of a formula",
        row(f'<c r="A3" t="str"><f>Sheet2!A3</f><v>{TEXT}</v></c>'),
        Sheet(PLAIN, state="hidden"),
    ),
    visible("text box", **drawn(TEXT)),
    visible("cell under a shape without fill", PLAIN, **drawn()),
    visible("printed header", after=f"<headerFooter><oddHeader>&amp;C{TEXT}</oddHeader></headerFooter>"),
]
