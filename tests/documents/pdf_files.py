"""Builds small PDFs from content streams."""

HELVETICA = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID ee> EI Q "


def stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>\nstream\n{content}\nendstream"


def pdf(*pages, extra=(), resources="", page="", catalog="", trailer="", font=HELVETICA):
    """A PDF with these content streams. The `extra` objects are numbered from 4."""
    first = 4 + len(extra)
    kids = " ".join(f"{first + 2 * index} 0 R" for index in range(len(pages)))
    objects = [f"<</Type/Catalog/Pages 2 0 R{catalog}>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects += [font, *extra]
    for content in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F 3 0 R>>{resources}>>{page}>>",
            stream(content),
        ]
    out, table = "%PDF-1.7\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(out):010} 00000 n \n"
        out += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    out += (
        f"xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(out)}\n%%EOF"
    )
    return out.encode("latin-1")


def text(words, y=700, *, x=72, size=12, state=""):
    return f"q BT /F {size} Tf {state} {x} {y} Td ({words}) Tj ET Q "


def lines(*rows):
    return "".join(text(row, 700 - 14 * index) for index, row in enumerate(rows))
