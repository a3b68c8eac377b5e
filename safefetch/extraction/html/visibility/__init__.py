"""Decides, for each row of a page's table, whether a desktop reader sees it or can click it open.

`verdicts.judge_visibility` is the way in. It first sets aside what a browser never draws (`undrawn`, `svg`).
The `cascade` then finds the declarations for each element, `styles` computes from them whether its text can
be read, and the `survey` walks the page and applies the exemptions (`controls`, `loading_states`,
`unseen_styles`). `typesetting` says what styles do to the meaning of the text that is left.
docs/visibility.md describes the rules.
"""

from safefetch.extraction.html.visibility.typesetting import Typesetting
from safefetch.extraction.html.visibility.verdicts import Verdict, judge_visibility, visible_part

__all__ = ["Typesetting", "Verdict", "judge_visibility", "visible_part"]
