"""One pass over the page that decides what is concealed and what is a click away. It changes nothing."""

from turbohtml import Element, Node, Text

from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.html.visibility.controls import Controls
from safefetch.extraction.html.visibility.doubts import Doubts
from safefetch.extraction.html.visibility.limits import check_not_flattened
from safefetch.extraction.html.visibility.loading import has_entrance, is_withheld
from safefetch.extraction.html.visibility.page import Page, parent_of
from safefetch.extraction.html.visibility.styles import Computed, Style, Styles

_HIDES_PICTURES = ("invisible", "clipped")
"""The reasons for illegible text that conceal a whole box. The others leave its pictures in view."""


class Survey:
    def __init__(self, page: Page, cascade: Cascade, strict: bool) -> None:
        self.concealed: dict[Node, str] = {}
        """Nodes to remove, each with the reason."""
        self.collapsed: list[Element] = []
        self._page, self._cascade, self._strict = page, cascade, strict
        page.has_linked_styles |= cascade.sheets.imports
        self._styles = Styles(page, cascade, trust_pictures=not strict)
        self._controls = Controls(page, cascade)
        self._illegible: dict[Element, Element] = {}
        """Each element whose own text cannot be read, and the ancestor where that began."""
        self._claims: dict[Element, tuple[str, list[Element]]] = {}
        """Concealed elements that are a click away if one of their controls turns out to be in view."""
        self._lifted_rules: set[int] = set()
        """A rule that holds back the whole page is lifted everywhere once the page is ready."""
        self._walk()
        check_not_flattened([*self.concealed, *self._illegible])
        self._judge_illegible()
        self._judge_claims()

    def _walk(self) -> None:
        """Visit the threatened elements, their ancestors, and the children of any with an unusual style."""
        styles, seen = self._styles, self._styles.known
        if not self._cascade.threatened:
            return
        needed: set[Node] = set()
        for threatened in self._cascade.threatened:
            node: Node | None = threatened
            while node is not None and node not in needed:
                needed.add(node)
                node = node.parent
        tree = self._page.tree
        pending = [(tree.root, seen[tree].style)] if tree.root else []
        while pending:
            element, inherited = pending.pop()
            computed = styles.compute(element, inherited)
            if computed.gone or computed.suspect or computed.style.illegible != inherited.illegible:
                computed = self._judge(element, computed, inherited)
            seen[element] = computed
            if computed.gone:
                continue
            style = computed.style
            children = filter(needed.__contains__, element) if style.ordinary else element
            pending += [(child, style) for child in children if type(child) is Element][::-1]
            if style.illegible:
                is_new = "color" in computed.declared or "font-size" in computed.declared
                self._illegible[element] = (
                    element if is_new else self._illegible.get(parent_of(element) or element, element)
                )

    def _judge(self, element: Element, computed: Computed, inherited: Style) -> Computed:
        """Settle an element whose box may be concealed. The result has `gone` set if it is."""
        page, gone = self._page, computed.gone
        if not gone and computed.suspect:
            gone = computed.suspect.concealment(
                page.length(element), sum(isinstance(c, Element) for c in element)
            )
        reason = gone or (computed.style.illegible if computed.style.illegible in _HIDES_PICTURES else "")
        if reason and not self._strict and (element.tag == "img" or page.length(element)):
            is_kept = self._is_loading(element, computed, reason)
            if not is_kept and (controls := self._openers(element, reason)):
                self._claims[element], is_kept = (reason, controls), True
            if is_kept:
                return self._styles.compute(element, inherited, opened=True)
        if gone:
            self.concealed[element] = gone
        return computed._replace(gone=gone)

    def _is_loading(self, element: Element, computed: Computed, reason: str) -> bool:
        fades = reason in ("transparent", "invisible")
        rules = self._cascade.fading_rules(element) if fades else set()
        if is_withheld(element, fades, self._page):
            self._lifted_rules |= rules
            return True
        is_lifted = bool(rules) and rules <= self._lifted_rules and element.attr("style") is None
        return is_lifted or (fades and has_entrance(element, computed.declared, reason, self._page))

    def _openers(self, element: Element, reason: str) -> list[Element]:
        if (element.attr("hidden") or "").lower() == "until-found":  # The browser's own search opens it.
            return [self._page.body]
        return self._controls.opening(element, reason)

    def _judge_illegible(self) -> None:
        doubts = Doubts(self._page, self._cascade, self._styles, self._illegible)
        # Children come first, so that a box with nothing left to see in it goes whole.
        for element in reversed(self._illegible):
            reason = self._styles.known[element].style.illegible
            children = list(element)
            texts = [child for child in children if isinstance(child, Text) and child.data.strip()]
            inside = (child for child in children if isinstance(child, Element))
            if reason in _HIDES_PICTURES and all(child in self.concealed for child in inside):
                self.concealed[element] = reason
                continue
            if texts and (self._strict or not doubts.spare(element)):
                self.concealed |= dict.fromkeys(texts, reason)

    def _judge_claims(self) -> None:
        for details in self._page.body.select("details:not([open])"):
            check_not_flattened([details])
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
        current: Element | None = control
        while current is not None and current not in closed and current not in self.concealed:
            self._page.budget.spend(50)
            if current is self._page.body:
                return True
            current = parent_of(current)
        return False
