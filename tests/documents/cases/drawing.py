"""DrawingML that Word, Excel and PowerPoint share. Lengths are in points."""

EMU = 12700
NAVY = "1F2A44"
NO_FILL = "<a:noFill/>"


def colour(value, changes=""):
    """`value` is `RRGGBB` in capitals, or the name of a theme's colour."""
    tag = "a:schemeClr" if value.islower() else "a:srgbClr"
    return f'<{tag} val="{value}">{changes}</{tag}>'


def solid(value, changes=""):
    return f"<a:solidFill>{colour(value, changes)}</a:solidFill>"


def alpha(percent):
    return f'<a:alpha val="{percent * 1000}"/>'


def extent(box, inner=False):
    x, y, width, height = (round(length * EMU) for length in box)
    offset, size = ("a:chOff", "a:chExt") if inner else ("a:off", "a:ext")
    return f'<{offset} x="{x}" y="{y}"/><{size} cx="{width}" cy="{height}"/>'


def outline(box, shape="rect", turn=0):
    return (
        f'<a:xfrm rot="{turn * 60000}">{extent(box)}</a:xfrm>'
        f'<a:prstGeom prst="{shape}"><a:avLst/></a:prstGeom>'
    )
