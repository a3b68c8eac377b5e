"""One call of the `fetch` tool, and the two ways in which the gate can stop it once it has begun.

No server is sent a fragment, so one copy of a page serves all of them. A page's scripts can read it, so a
page that is rendered is another page for each. Which kind it is shows only once it is downloaded.
"""

from concurrent.futures import Future
from dataclasses import dataclass, field

from safefetch.agent import gate
from safefetch.agent.fetch_tool import FetchArguments
from safefetch.agent.gate import Decision, Flags
from safefetch.agent.snapshots import HeldPage, SnapshotKey
from safefetch.errors import FetchError
from safefetch.policy.urls import Target
from safefetch.text.document import Notice
from safefetch.text.pages import first_page_for


class RedirectStopped(FetchError):
    """A fetch was redirected to a URL that needs approval, and stopped before requesting or rendering it."""

    def __init__(self, rule: str, target: Target) -> None:
        super().__init__("approval_required", f"The fetch was stopped because {gate.REASONS[rule]}.")
        self.rule = rule
        self.target = target


class FragmentUndecided(FetchError):
    """The call was allowed without regard to its fragment, which turns out to matter."""

    def __init__(self) -> None:
        super().__init__("approval_required", "The page's scripts would see a fragment that was not judged.")


@dataclass
class PageVisit:
    """Calls for the same page at the same time share one `page`, and one request."""

    arguments: FetchArguments
    target: Target
    renders: bool
    """Whether the fetcher may render pages at all."""
    decision: Decision = field(default=Decision(True, "snapshot"))
    page: Future[HeldPage] = field(default_factory=Future)
    sends_request: bool = False
    waits_for: "PageVisit | None" = None
    covers_fragment: bool = False
    """Whether the decision holds with the fragment too, so that scripts may see it."""
    is_rendered: bool = False
    """Whether the way to the page has led through a browser."""
    flags: Flags | None = None
    """Those of the frozen call."""
    url_from_redirect: bool = False
    hops: list[Target] = field(default_factory=list)
    """The URLs that its request may have reached so far."""
    notice: Notice | None = None
    """A warning that is true of this call alone, and not of later ones that read the same snapshot."""
    part: SnapshotKey | None = None
    """The key of another part of a long PDF, if the copy that is held lacks the page that this call wants."""

    @property
    def url(self) -> str:
        """What the fetcher is asked for."""
        return self.target.whole_url if self.renders else self.target.url

    @property
    def static_key(self) -> SnapshotKey:
        return self.part or (self.target.url, self.arguments.mode)

    @property
    def first_page(self) -> int:
        return first_page_for(self.target.fragment)

    @property
    def keys(self) -> list[SnapshotKey]:
        """The keys that its page may have, the narrower first."""
        if self.renders:
            return [rendered_key(self.target, self.arguments.mode), self.static_key]
        return [self.static_key]

    @property
    def key(self) -> SnapshotKey:
        return self.keys[0] if self.is_rendered else self.static_key


def rendered_key(target: Target, mode: str) -> SnapshotKey:
    """It has a `#` even if the fragment is empty, so that it never answers for another fragment."""
    return f"{target.url}#{target.fragment}", mode
