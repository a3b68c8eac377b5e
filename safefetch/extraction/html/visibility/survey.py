"""Walks the page once, and decides which rows are concealed and which are a click away.

The walk goes only where a declaration could hide something. A concealed box is settled on the spot. Two
questions need the whole page, and are answered afterwards: whether illegible text may have a backdrop that
we cannot see, and whether a control that would open a box is itself in view.
"""

from itertools import islice

import numpy as np

from safefetch.extraction.html.table import TEXT
from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.html.visibility.controls import Controls
from safefetch.extraction.html.visibility.depth import check_not_flattened
from safefetch.extraction.html.visibility.facts import BODY, PageFacts
from safefetch.extraction.html.visibility.loading_states import has_entrance, is_withheld
from safefetch.extraction.html.visibility.sightings import Sightings
from safefetch.extraction.html.visibility.styles import Computed, Style, Styles
from safefetch.extraction.html.visibility.submenus import submenu_labels
from safefetch.extraction.html.visibility.unseen_styles import UnseenStyles
from safefetch.extraction.loops import checked
from safefetch.text.cancellation import checkpoint

_HIDES_PICTURES = ("invisible", "clipped")
"""The reasons for illegible text that conceal a whole box. The others leave its pictures in view."""
_MOST_BOXES = 6


class Survey:
    def __init__(self, facts: PageFacts, cascade: Cascade, strict: bool, opens_menus: bool) -> None:
        self.concealed: dict[int, str] = {}
        """The rows that a reader doesn't see, each with the reason."""
        self.collapsed: list[int] = []
        self._facts, self._table, self._cascade, self._strict = facts, facts.table, cascade, strict
        self._opens_menus = opens_menus
        self._styles = Styles(facts, cascade, trust_pictures=not strict)
        self._controls = Controls(facts, cascade)
        self._illegible: dict[int, int] = {}
        """Each element whose own text cannot be read, and the ancestor where that began."""
        self._openable: dict[int, tuple[str, list[int]]] = {}
        """Concealed elements that are a click away if one of their controls turns out to be in view."""
        self._lifted_rules: set[int] = set()
        """A rule that holds back the whole page is lifted everywhere once the page is ready."""
        self._sightings = facts.observed and Sightings(self._table, facts.observed)
        self._walk()
        check_not_flattened(self._table, [*self.concealed, *self._illegible])
        self._judge_illegible()
        if self._sightings:
            self._judge_unseen(self._sightings)
        self._judge_openable()

    def _walk(self) -> None:
        """Visit the elements that may be hidden, their ancestors, and the children of any unusual style."""
        table, styles, known = self._table, self._styles, self._styles.known
        suspects = table.around(table.rows_of(self._cascade.may_be_hidden))
        texts_before = np.concatenate(([0], table.texts.astype(bool).cumsum()))
        has_text = table.is_element & (texts_before[table.ends] > texts_before[:-1])
        is_suspect, may_be_illegible, is_element = (
            suspects.data,
            (suspects | has_text).data,
            table.is_element.data,
        )
        end, parent, row = table.end, table.parent, 0
        while row < len(end):
            inherited = known[parent[row]].style
            needed = (
                is_suspect if inherited.ordinary else is_element if inherited.illegible else may_be_illegible
            )
            if not needed[row]:
                row = end[row]
                continue
            checkpoint()
            computed = styles.compute(row, inherited)
            if computed.gone or computed.suspect or computed.style.illegible != inherited.illegible:
                computed = self._judge(row, computed, inherited)
            known[row] = computed
            if computed.style.illegible and not computed.gone:
                is_new = "color" in computed.declared or "font-size" in computed.declared
                self._illegible[row] = row if is_new else self._illegible.get(parent[row], row)
            row = end[row] if computed.gone else row + 1

    def _judge(self, row: int, computed: Computed, inherited: Style) -> Computed:
        """Settle an element whose box may be concealed. The result has `gone` set if it is."""
        facts, gone = self._facts, computed.gone
        if not gone and computed.suspect:
            table = self._table
            is_first = not any(
                table.tag[before] != TEXT for before in islice(table.previous_siblings(row), 2)
            )
            gone = computed.suspect.concealment(facts.length(row), len(table.child_elements(row)), is_first)
        reason = gone or (computed.style.illegible if computed.style.illegible in _HIDES_PICTURES else "")
        if reason and self._sightings and self._sightings.holds_seen[row]:  # Pixels outrank an estimate.
            return self._styles.compute(row, inherited, opened=True)
        if reason and not self._strict and (self._table.tag[row] == "img" or facts.length(row)):
            is_kept = self._is_loading(row, computed, reason)
            if not is_kept and (controls := self._openers(row, reason)):
                self._openable[row], is_kept = (reason, controls), True
            if is_kept:
                return self._styles.compute(row, inherited, opened=True)
        if gone:
            self.concealed[row] = gone
        return computed._replace(gone=gone)

    def _is_loading(self, row: int, computed: Computed, reason: str) -> bool:
        element, fades = self._table.element[row], reason in ("transparent", "invisible")
        rules = self._cascade.fading_rules(element) if fades else set()
        if is_withheld(row, fades, self._facts):
            self._lifted_rules |= rules
            return True
        is_lifted = bool(rules) and rules <= self._lifted_rules and element.attr("style") is None
        return is_lifted or (fades and has_entrance(element, computed.declared, reason, self._facts))

    def _openers(self, row: int, reason: str) -> list[int]:
        # The browser's own search opens such an element, so it needs no control.
        if (self._table.attr(row, "hidden") or "").lower() == "until-found":
            return [BODY]
        labels = submenu_labels(self._table, row) if self._opens_menus else []
        return self._controls.opening(row, reason) + labels

    def _judge_illegible(self) -> None:
        table = self._table
        unseen = UnseenStyles(self._facts, self._cascade, self._styles, self._illegible)
        # Children come first, so that a box with nothing left to see in it is concealed as a whole.
        for row in checked(reversed(self._illegible)):
            reason = self._styles.known[row].style.illegible
            children = table.children(row)
            inside = (child for child in children if table.tag[child] != TEXT)
            has_seen = self._sightings and self._sightings.holds_seen[row]
            if (
                reason in _HIDES_PICTURES
                and not has_seen
                and all(child in self.concealed for child in inside)
            ):
                self.concealed[row] = reason
                continue
            texts = [child for child in children if table.text[child].strip()]
            if self._sightings:
                texts = [text for text in texts if not self._sightings.holds_seen[text]]
            if texts and (self._strict or not unseen.may_show(row)):
                self.concealed |= dict.fromkeys(texts, reason)

    def _judge_unseen(self, sightings: Sightings) -> None:
        """Conceal whatever else the browser did not show, unless a control would bring it out."""
        table = self._table
        bodies = (
            child for row in self._folded() for child in table.children(row) if table.tag[child] != "summary"
        )
        for row, boxes in checked(sightings.unseen(self.concealed, [*self._openable, *bodies])):
            if not self._strict:
                opened = ((box, self._controls.opening(box, "off screen")) for box in boxes[:_MOST_BOXES])
                if box_and_controls := next((pair for pair in opened if pair[1]), None):
                    self._openable[box_and_controls[0]] = ("unseen", box_and_controls[1])
                    continue
                around = islice(table.ancestors(boxes[0] if boxes else row), 3 * sightings.is_cut_off(row))
                if any(self._controls.expanding(box) for box in around if box > BODY):
                    continue
            self.concealed[boxes[0] if boxes else row] = "unseen"

    def _folded(self) -> list[int]:
        return [row for row in self._table.select("details") if self._table.attr(row, "open") is None]

    def _judge_openable(self) -> None:
        table, folded = self._table, self._folded()
        check_not_flattened(table, folded)
        for details in checked(folded):
            children = table.children(details)
            summary = next((child for child in children if table.tag[child] == "summary"), None)
            if not self._strict and self._is_in_view(summary or details, set()):
                self.collapsed.append(details)
            else:
                self.concealed |= {child: "not displayed" for child in children if child != summary}
        closed = set(self._openable)
        for row, (reason, controls) in self._openable.items():
            if any(self._is_in_view(control, closed) for control in controls):
                closed.remove(row)
                self.collapsed.append(row)
            else:
                self.concealed[row] = reason

    def _is_in_view(self, row: int, closed: set[int]) -> bool:
        while row >= BODY and row not in closed and row not in self.concealed:
            self._facts.budget.spend(50)
            if row == BODY:
                return True
            row = self._table.parent[row]
        return False
