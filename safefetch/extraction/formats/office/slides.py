"""How a slide is written, whichever program made it."""

from safefetch.errors import FetchError
from safefetch.extraction.formats.flow import heading

MAX_SLIDES = 2000


def check_slides(count: int) -> None:
    if count > MAX_SLIDES:
        raise FetchError("too_large", f"The deck has more than {MAX_SLIDES:,} slides.")


def slide_html(number: int, title: str, content: str, notes: str) -> str:
    """`number` counts hidden slides too, as the deck's program does."""
    name = f"Slide {number}: {title}" if title.strip() else f"Slide {number}"
    spoken = f"<blockquote><p><b>Speaker notes:</b></p>{notes}</blockquote>" if notes else ""
    return heading(2, name, f"slide={number}") + content + spoken
