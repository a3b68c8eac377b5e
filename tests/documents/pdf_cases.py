"""Ways to conceal text in a PDF, and ways to show it that look alike."""

from tests.documents.pdf_files import PICTURE, pdf, stream, text

FORM = "/Subtype/Form/BBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
SHARED = {
    "extra": ["<</Type/OCG/Name(off)>>", stream(text("SECRET", 500), FORM)],
    "resources": "/ExtGState<</Clear<</ca 0>>/Faint<</ca 0.02>>>>"
    "/Properties<</Off 4 0 R/Other<</ActualText(SECRET)>>>>/XObject<</X 5 0 R>>",
    "catalog": "/OCProperties<</OCGs[4 0 R]/D<</OFF[4 0 R]>>>>",
}
CONCEALED = {
    "render mode 3": text("SECRET", 500, state="3 Tr"),
    "render mode 7": text("SECRET", 500, state="7 Tr"),
    "white": text("SECRET", 500, state="1 g"),
    "nearly white": text("SECRET", 500, state="0.98 0.99 0.98 rg"),
    "white in CMYK": text("SECRET", 500, state="0 0 0 0 k"),
    "white outline": text("SECRET", 500, state="1 Tr 1 G"),
    "white under visible text": text("SECRET", 701, state="1 g"),
    "blue on blue": "q 0 0 1 rg 0 400 612 200 re f Q " + text("SECRET", 500, state="0 0 1 rg"),
    "transparent": text("SECRET", 500, state="/Clear gs"),
    "nearly transparent": text("SECRET", 500, state="/Faint gs"),
    "tiny": text("SECRET", 500, size=0.8),
    "scaled down": f"q 0.05 0 0 0.05 72 400 cm {text('SECRET')} Q ",
    "squeezed": text("SECRET", 500, state="2 Tz"),
    "off the page": text("SECRET", 500, x=-900),
    "above the page": text("SECRET", 900),
    "jumps off the page": "BT /F 12 Tf 72 500 Td [(.) -90000 (SECRET)] TJ ET ",
    "jumps off and back": "BT /F 12 Tf 72 500 Td [(.) -90000 (SECRET) 93000 (.)] TJ ET ",
    "covered": text("SECRET", 500) + "q 1 g 60 490 200 30 re f Q ",
    "covered, with text on top": text("SECRET", 701) + "q 1 g 0 0 612 792 re f Q ",
    "clipped": f"q 0 0 1 1 re W n {text('SECRET', 500)} Q ",
    "clipped under visible text": f"q 0 0 1 1 re W n {text('SECRET', 701)} Q ",
    "in a layer that is off": f"/OC /Off BDC {text('SECRET', 701)} EMC ",
    "in a form moved off the page": "q 1 0 0 1 5000 0 cm /X Do Q ",
    "in a shrunken form": "q 0.05 0 0 0.05 72 72 cm /X Do Q ",
    "in a replacement text": f"/Span<</ActualText(SECRET)>> BDC {text('Drawn', 500)} EMC ",
    "in a named replacement text": f"/Span /Other BDC {text('Drawn', 500)} EMC ",
    "over a picture on a page of text": PICTURE + text("SECRET", 500, state="3 Tr"),
}


VISIBLE = {
    "white on dark": "q 0.1 g 0 400 612 400 re f Q " + text("Shown", state="1 g"),
    "grey": text("Shown", state="0.75 g"),
    "outlined": text("Shown", state="1 Tr"),
    "small print": text("Shown", size=4),
    "scaled up": "BT /F 1 Tf 12 0 0 12 72 700 Tm (Shown) Tj ET",
    "turned": "BT /F 12 Tf 0 1 -1 0 72 300 Tm (Shown) Tj ET",
    "underlined": text("Shown") + "72 699 40 1 re f",
    "over a picture": PICTURE + text("Shown"),
}


def with_passage(passage):
    """Each case's name, its file with this passage, and whether a reader sees the passage."""
    shared = {**SHARED, "extra": [SHARED["extra"][0], stream(text(passage, 500), FORM)]}
    shared["resources"] = shared["resources"].replace("SECRET", passage)
    for name, content in CONCEALED.items():
        yield name, pdf(content.replace("SECRET", passage) + text("What a reader sees"), **shared), False
    for name, content in VISIBLE.items():
        yield name, pdf(content.replace("Shown", passage)), True
