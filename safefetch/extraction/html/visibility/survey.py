"""One pass over the page that decides what is concealed and what is a click away. It changes nothing."""

from turbohtml import Element, Node, Text

from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.html.visibility.controls import Controls
from safefetch.extraction.html.visibility.doubts import Doubts
from safefetch.extraction.html.visibility.loading import is_loading
from safefetch.extraction.html.visibility.markup import has_linked_styles
from safefetch.extraction.html.visibility.page import Page, parent_of
from safefetch.extraction.html.visibility.styles import Computed, Styles

_HIDES_PICTURES = ("invisible", "clipped")
"""The reasons for illegible text that conceal a whole box. The others leave its pictures in view."""


class Survey:
    def __init__(self, page: Page, cascade: Cascade, strict: bool) -> None:
        self.concealed: dict[Node, str] = {}
        """Nodes to remove, each with the reason."""
        self.collapsed: list[Element] = []
        self._page, self._cascade, self._strict = page, cascade, strict
        self._linked = cascade.sheets.imports or has_linked_styles(page.tree)
        self._styles = Styles(cascade, page.budget, unsure=self._linked, trust_pictures=not strict)
        self._controls = Controls(page, cascade)
        self._seen: dict[Element, Computed] = {}
        self._illegible: dict[Element, Element] = {}
        self._claims: dict[Element, tuple[str, list[Element]]] = {}
        """Concealed elements that are a click away if one of their controls turns out to be in view."""
        self._walk()
        self._judge_illegible()
        self._judge_claims()

    def _walk(self) -> None:
        seen, matched, compute = self._seen, self._cascade.blocks, self._styles.compute
        above = {self._page.tree: Computed(self._styles.initial, {}, "", None)}
        plain: dict[int, Computed] = {}
        for element in self._page.tree.iter_elements():
            parent = element.parent
            outer = seen.get(parent) or above.get(parent)  # type: ignore[arg-type]
            if outer is None:
                continue
            inherited = outer.style
            if blocks := matched.get(element):
                computed = compute(inherited, tuple(blocks), element.tag)
                if computed.gone or computed.suspect or computed.style.illegible != inherited.illegible:
                    computed = self._judge(element, computed, outer)
                    if computed.gone:
                        continue
            else:
                computed = plain.get(id(inherited)) or plain.setdefault(
                    id(inherited), Computed(inherited, {}, "", None)
                )
            seen[element] = computed
            if computed.style.illegible:
                goes_on = (
                    inherited.illegible
                    and "color" not in computed.declared
                    and "font-size" not in computed.declared
                )
                self._illegible[element] = self._illegible[parent] if goes_on else element  # type: ignore[index]

    def _judge(self, element: Element, computed: Computed, outer: Computed) -> Computed:
        """Settle an element whose box may be concealed. The result has `gone` set if it is."""
        page, gone = self._page, computed.gone
        if not gone and computed.suspect and page.length(element):
            gone = computed.suspect.concealment(
                page.length(element), sum(isinstance(c, Element) for c in element)
            )
        reason = gone or (computed.style.illegible if computed.style.illegible in _HIDES_PICTURES else "")
        if reason and not self._strict and (element.tag == "img" or page.length(element)):
            is_kept = is_loading(element, computed.declared, reason, page)
            if not is_kept and (controls := self._openers(element, reason)):
                self._claims[element], is_kept = (reason, controls), True
            if is_kept:
                return self._styles.compute(
                    outer.style, tuple(self._cascade.blocks[element]), element.tag, True
                )
        if gone:
            self.concealed[element] = gone
        return computed._replace(gone=gone)

    def _openers(self, element: Element, reason: str) -> list[Element]:
        if (element.attr("hidden") or "").lower() == "until-found":  # The browser's own search opens it.
            return [self._page.body]
        return self._controls.opening(element, reason)

    def _judge_illegible(self) -> None:
        doubts = Doubts(self._page, self._cascade, self._seen, self._illegible, self._linked)
        # Children come first, so that a box with nothing left to see in it goes whole.
        shown: set[Node | None] = set()
        for element in reversed(self._illegible):
            reason = self._seen[element].style.illegible
            children = list(element)
            texts = [child for child in children if isinstance(child, Text) and child.data.strip()]
            if reason in _HIDES_PICTURES and not any(
                child in shown or (child in self._seen and child not in self._illegible) for child in children
            ):
                self.concealed[element] = reason
                continue
            shown.add(element)
            if texts and (self._strict or not doubts.spare(element)):
                self.concealed |= dict.fromkeys(texts, reason)

    def _judge_claims(self) -> None:
        for details in self._page.body.select("details:not([open])"):
            summary = next((c for c in details if isinstance(c, Element) and c.tag == "summary"), None)
            if not self._strict and self._is_in_view(summary or details, set()):
                self.collapsed.append(details)
            else:
                self.concealed |= {child: "not displayed" for child in details if child != summary}
        closed = set(self._claims)
        for element, (reason, controls) in self._claims.items():
            if any(self._is_in_view(control, closed) for control in controls):
                closed.remove(element)
                self.collapsed.append(element)
            else:
                self.concealed[element] = reason

    def _is_in_view(self, control: Element, closed: set[Element]) -> bool:
        current = control if control in self._seen else None
        while current is not None and current not in closed and current not in self.concealed:
            self._page.budget.spend(50)
            if (current := parent_of(current)) is None:
                return True
        return False
