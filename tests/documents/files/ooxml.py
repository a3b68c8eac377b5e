"""Word, Excel and PowerPoint files.

`parts` maps more names in the package to their content, and `types` maps such names to content types.
A relationship is `(id, kind, target)`, where `kind` is a whole URI or its last word, such as `image`.
"""

from typing import NamedTuple

from tests.documents.files.archive import DECLARATION, zipped

SCHEMAS = "http://schemas.openxmlformats.org"
OFFICE = "application/vnd.openxmlformats-officedocument"
NAMESPACES = {
    "w": f"{SCHEMAS}/wordprocessingml/2006/main",
    "p": f"{SCHEMAS}/presentationml/2006/main",
    "a": f"{SCHEMAS}/drawingml/2006/main",
    "r": f"{SCHEMAS}/officeDocument/2006/relationships",
    "m": f"{SCHEMAS}/officeDocument/2006/math",
    "mc": f"{SCHEMAS}/markup-compatibility/2006",
    "pic": f"{SCHEMAS}/drawingml/2006/picture",
    "wp": f"{SCHEMAS}/drawingml/2006/wordprocessingDrawing",
    "xdr": f"{SCHEMAS}/drawingml/2006/spreadsheetDrawing",
    "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
    "w14": "http://schemas.microsoft.com/office/word/2010/wordml",
    "v": "urn:schemas-microsoft-com:vml",
    "o": "urn:schemas-microsoft-com:office:office",
}
COLOURS = {
    "dk1": "000000", "lt1": "FFFFFF", "dk2": "1F2A44", "lt2": "E7E6E6", "accent1": "2F5597",
    "accent2": "ED7D31", "accent3": "A5A5A5", "accent4": "FFC000", "accent5": "5B9BD5",
    "accent6": "70AD47", "hlink": "0563C1", "folHlink": "954F72",
}  # fmt: skip
COLOUR_MAP = 'bg1="lt1" tx1="dk1" bg2="lt2" tx2="dk2" ' + " ".join(f'{c}="{c}"' for c in list(COLOURS)[4:])


def part(root, content, attributes=""):
    """An XML part that declares the prefixes which it uses. A root without a prefix is SpreadsheetML."""
    used = f"<{root} {attributes} {content}".replace(" ", "<")
    prefixes = [f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items() if f"<{prefix}:" in used]
    if ":" not in root:
        prefixes.append(f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"')
    return f"{DECLARATION}<{root} {' '.join(prefixes)} {attributes}>{content}</{root}>"


def rels(*relationships):
    items = ""
    for name, kind, target in relationships:
        uri = kind if "://" in kind else f"{NAMESPACES['r']}/{kind}"
        mode = ' TargetMode="External"' if ":" in target else ""
        items += f'<Relationship Id="{name}" Type="{uri}" Target="{target}"{mode}/>'
    return f'{DECLARATION}<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{items}</Relationships>'


def theme(**colours):
    """A theme whose fill styles are all plain, with `colours` in place of the usual ones."""
    scheme = "".join(f'<a:{k}><a:srgbClr val="{v}"/></a:{k}>' for k, v in (COLOURS | colours).items())
    font = '<a:latin typeface="Arial"/><a:ea typeface=""/><a:cs typeface=""/>'
    fill = '<a:solidFill><a:schemeClr val="phClr"/></a:solidFill>'
    line, effect = f'<a:ln w="9525">{fill}</a:ln>', "<a:effectStyle><a:effectLst/></a:effectStyle>"
    return part(
        "a:theme",
        f'<a:themeElements><a:clrScheme name="Plain">{scheme}</a:clrScheme><a:fontScheme name="Plain">'
        f"<a:majorFont>{font}</a:majorFont><a:minorFont>{font}</a:minorFont></a:fontScheme>"
        f'<a:fmtScheme name="Plain"><a:fillStyleLst>{fill * 3}</a:fillStyleLst>'
        f"<a:lnStyleLst>{line * 3}</a:lnStyleLst><a:effectStyleLst>{effect * 3}</a:effectStyleLst>"
        f"<a:bgFillStyleLst>{fill * 3}</a:bgFillStyleLst></a:fmtScheme></a:themeElements>",
        'name="Plain"',
    )


THEME = theme()


class _Package:
    def __init__(self, main, family):
        self.family, self.types = family, {}
        self.parts = {"_rels/.rels": rels(("rId1", "officeDocument", main))}

    def add(self, name, kind, content, relationships=()):
        self.parts[name] = content
        self.types[name] = f"{OFFICE}.{kind if kind == 'theme' else f'{self.family}.{kind}'}+xml"
        if relationships:
            folder, _, file = name.rpartition("/")
            self.parts[f"{folder}/_rels/{file}.rels"] = rels(*relationships)

    def close(self, parts, types):
        defaults = {
            "rels": "application/vnd.openxmlformats-package.relationships+xml",
            "xml": "application/xml",
            "png": "image/png",
            "vml": f"{OFFICE}.vmlDrawing",
        }
        items = [f'<Default Extension="{k}" ContentType="{v}"/>' for k, v in defaults.items()]
        items += [
            f'<Override PartName="/{k}" ContentType="{v}"/>' for k, v in (self.types | (types or {})).items()
        ]
        index = f'{DECLARATION}<Types xmlns="{SCHEMAS}/package/2006/content-types">{"".join(items)}</Types>'
        return zipped({"[Content_Types].xml": index, **self.parts, **(parts or {})})


def docx(
    body,
    *,
    styles="",
    numbering="",
    footnotes="",
    endnotes="",
    comments="",
    header="",
    footer="",
    settings="",
    background="",
    references=None,
    theme=THEME,
    relationships=(),
    parts=None,
    types=None,
):
    """Each snippet is the content of its part's root. The page is US Letter with margins of an inch.

    The header and the footer have the ids `header` and `footer`. `references` replaces the section's
    references to them, and `background` is a `w:background` element.
    """
    package = _Package("word/document.xml", "wordprocessingml")
    links = [("theme", "theme", "theme/theme1.xml"), *relationships]
    package.add("word/theme/theme1.xml", "theme", theme)
    if 'w:styleId="Normal"' not in styles:
        styles += (
            '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/></w:style>'
        )
    snippets = {
        "styles": styles,
        "numbering": numbering,
        "footnotes": footnotes,
        "endnotes": endnotes,
        "comments": comments,
        "header": header,
        "footer": footer,
        "settings": settings,
    }
    for kind, content in snippets.items():
        if content or kind == "settings":
            root = {"header": "hdr", "footer": "ftr"}.get(kind, kind)
            name = f"{kind}.xml" if root == kind else f"{kind}1.xml"
            package.add(f"word/{name}", kind, part(f"w:{root}", content))
            links.append((kind, kind, name))
    if references is None:
        kinds = [kind for kind in ("header", "footer") if snippets[kind]]
        references = "".join(f'<w:{kind}Reference w:type="default" r:id="{kind}"/>' for kind in kinds)
    section = (
        f'<w:sectPr>{references}<w:pgSz w:w="12240" w:h="15840"/><w:pgMar w:top="1440" w:right="1440" '
        'w:bottom="1440" w:left="1440" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>'
    )
    document = part("w:document", f"{background}<w:body>{body}{section}</w:body>")
    package.add("word/document.xml", "document.main", document, links)
    return package.close(parts, types)


class Sheet(NamedTuple):
    rows: str
    before: str = ""
    """What comes before `sheetData`, such as `cols`."""
    after: str = ""
    name: str = ""
    state: str = "visible"
    relationships: tuple = ()
    listed: bool = True
    """Whether the workbook's list of sheets names it."""


def xlsx(
    *sheets, styles="", shared_strings=(), workbook="", theme=THEME, relationships=(), parts=None, types=None
):
    """A sheet is a `Sheet` or just its rows. `styles` is the content of `styleSheet`, each shared string is
    the content of an `si`, and `workbook` follows the list of sheets.
    """
    package = _Package("xl/workbook.xml", "spreadsheetml")
    links = [("theme", "theme", "theme/theme1.xml"), *relationships]
    package.add("xl/theme/theme1.xml", "theme", theme)
    strings = "".join(f"<si>{string}</si>" for string in shared_strings)
    for kind, root, content in ("styles", "styleSheet", styles), ("sharedStrings", "sst", strings):
        if content:
            package.add(f"xl/{kind}.xml", kind, part(root, content))
            links.append((kind, kind, f"{kind}.xml"))
    listed = ""
    for n, given in enumerate(sheets, 1):
        sheet = Sheet(given) if isinstance(given, str) else given
        content = part("worksheet", f"{sheet.before}<sheetData>{sheet.rows}</sheetData>{sheet.after}")
        package.add(f"xl/worksheets/sheet{n}.xml", "worksheet", content, sheet.relationships)
        if sheet.listed:
            links.append((f"rId{n}", "worksheet", f"worksheets/sheet{n}.xml"))
            name = sheet.name or f"Sheet{n}"
            listed += f'<sheet name="{name}" sheetId="{n}" state="{sheet.state}" r:id="rId{n}"/>'
    package.add(
        "xl/workbook.xml", "sheet.main", part("workbook", f"<sheets>{listed}</sheets>{workbook}"), links
    )
    return package.close(parts, types)


class Slide(NamedTuple):
    """A slide, a layout or a master."""

    shapes: str = ""
    background: str = ""
    """The content of `p:bg`."""
    attributes: str = ""
    after: str = ""
    """What follows `p:cSld`, such as `p:clrMapOvr`. In a master it follows the list of layouts."""
    notes: str = ""
    """The shapes of the notes page."""
    relationships: tuple = ()
    listed: bool = True
    """Whether the presentation's list of slides names it."""


def _slide(root, slide, lists=""):
    background = f"<p:bg>{slide.background}</p:bg>" if slide.background else ""
    tree = '<p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>'
    content = f"<p:cSld>{background}<p:spTree>{tree}{slide.shapes}</p:spTree></p:cSld>{lists}{slide.after}"
    return part(root, content, slide.attributes)


def pptx(
    *slides,
    layout="",
    master="",
    colour_map=COLOUR_MAP,
    table_styles="",
    theme=THEME,
    relationships=(),
    parts=None,
    types=None,
):
    """A slide, the layout and the master are each a `Slide` or just its shapes. Slides are 960 by 540 pt."""
    layout, master, *slides = (Slide(s) if isinstance(s, str) else s for s in (layout, master, *slides))
    package = _Package("ppt/presentation.xml", "presentationml")
    links = [
        ("master", "slideMaster", "slideMasters/slideMaster1.xml"),
        ("theme", "theme", "theme/theme1.xml"),
        *relationships,
    ]
    package.add("ppt/theme/theme1.xml", "theme", theme)
    to_layout = ("layout", "slideLayout", "../slideLayouts/slideLayout1.xml")
    master = master._replace(
        background=master.background or '<p:bgRef idx="1001"><a:schemeClr val="bg1"/></p:bgRef>'
    )
    layouts = '<p:sldLayoutIdLst><p:sldLayoutId id="2147483649" r:id="layout"/></p:sldLayoutIdLst>'
    package.add(
        "ppt/slideMasters/slideMaster1.xml",
        "slideMaster",
        _slide("p:sldMaster", master, f"<p:clrMap {colour_map}/>{layouts}"),
        [to_layout, ("theme", "theme", "../theme/theme1.xml"), *master.relationships],
    )
    package.add(
        "ppt/slideLayouts/slideLayout1.xml",
        "slideLayout",
        _slide("p:sldLayout", layout),
        [("master", "slideMaster", "../slideMasters/slideMaster1.xml"), *layout.relationships],
    )
    if table_styles:
        default = 'def="{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}"'
        package.add("ppt/tableStyles.xml", "tableStyles", part("a:tblStyleLst", table_styles, default))
        links.append(("tableStyles", "tableStyles", "tableStyles.xml"))
    listed = ""
    for n, slide in enumerate(slides, 1):
        own = [to_layout, *slide.relationships]
        if slide.notes:
            notes, back = _slide("p:notes", Slide(slide.notes)), ("slide", "slide", f"../slides/slide{n}.xml")
            package.add(f"ppt/notesSlides/notesSlide{n}.xml", "notesSlide", notes, [back])
            own.append(("notes", "notesSlide", f"../notesSlides/notesSlide{n}.xml"))
        package.add(f"ppt/slides/slide{n}.xml", "slide", _slide("p:sld", slide), own)
        if slide.listed:
            links.append((f"rId{n}", "slide", f"slides/slide{n}.xml"))
            listed += f'<p:sldId id="{255 + n}" r:id="rId{n}"/>'
    content = (
        '<p:sldMasterIdLst><p:sldMasterId id="2147483648" r:id="master"/></p:sldMasterIdLst>'
        f'<p:sldIdLst>{listed}</p:sldIdLst><p:sldSz cx="12192000" cy="6858000"/>'
        '<p:notesSz cx="6858000" cy="9144000"/>'
    )
    package.add("ppt/presentation.xml", "presentation.main", part("p:presentation", content), links)
    return package.close(parts, types)
