"""Turn the idioms of site generators into plain HTML, so that the writers need to know only that.

Afterwards a `<pre>` holds only neutralised code and names its language in `data-language`, and a `<math>`
holds only one line of neutralised TeX.
"""

from turbohtml import Element

from safefetch.extraction.html.idioms.code import simplify_code
from safefetch.extraction.html.idioms.maths import simplify_maths
from safefetch.extraction.html.idioms.prose import simplify_prose


def simplify(root: Element, *, typeset: bool) -> None:
    """`typeset` says that the page loads a script which turns TeX in its text into formulas."""
    simplify_code(root)
    simplify_maths(root, typeset=typeset)
    simplify_prose(root)
