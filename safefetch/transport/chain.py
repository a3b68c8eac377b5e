"""The hops of one request, from its first URL through each redirect. Every hop passes the same rules."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

from safefetch.errors import FetchError
from safefetch.policy.credentials import headers_for
from safefetch.policy.models import Policy
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import Target, check_redirect, is_internal
from safefetch.transport.call import FetchCall
from safefetch.transport.reply import Reply

if TYPE_CHECKING:
    from safefetch.transport.cookies import Cookies

OnRedirect = Callable[[Target], None]


class Chain:
    def __init__(
        self,
        start: Target,
        policy: Policy,
        call: FetchCall,
        *,
        max_redirects: int,
        on_redirect: OnRedirect | None = None,
    ) -> None:
        self.hops = [start]
        self._page: Target | None = None
        """Set if this chain fetches a resource of that page."""
        self.call = call
        self._policy = policy
        self._max_redirects = max_redirects
        self._on_redirect = on_redirect
        self._cookies: dict[bool, Cookies] = {}
        """By whether a credential was sent. A cookie that answers one may be as good as the credential."""

    @property
    def target(self) -> Target:
        return self.hops[-1]

    def credentials(self) -> dict[str, str]:
        """There are none once the chain has left the origin, or another site could aim them."""
        if not self._policy.credentials or any(hop.origin != self.target.origin for hop in self.hops):
            return {}
        return headers_for(self.target, self._policy)

    def cookies(self) -> dict[str, str]:
        jar = self._cookies.get(bool(self.credentials())) if self._cookies else None
        header = jar and jar.header_for(self.target)
        return {"Cookie": header} if header else {}

    def announce_scripts(self) -> None:
        """Let the caller stop the fetch before the page's scripts run."""
        if self._on_redirect:
            self._on_redirect(replace(self.target, is_rendered=True))

    def branch(self, url: str, reply: Reply) -> "Chain":
        """A chain for a resource of the page in `reply`. It begins as if the page had redirected there."""
        branch = copy(self)
        branch.hops, branch._page = list(self.hops), self.target
        branch._max_redirects += len(self.hops)
        # A resource gets none of the page's cookies, so that it can be cached for other pages.
        branch._cookies = {}
        branch.follow(url, replace(reply, cookies=()))
        return branch

    def follow(self, location: str, reply: Reply, *, keeps_fragment: bool = True) -> None:
        """A redirect keeps the fragment that it came with, and a script's navigation does not."""
        if len(self.hops) > self._max_redirects:
            hint = "The site may loop. Try another source, or raise `limits.max_redirects`."
            if self.target.upgraded:
                hint = "The site redirects to http://, so it may not serve this page over HTTPS."
            raise FetchError("too_many_redirects", f"More than {self._max_redirects} redirects.", hint)
        from_inside = is_internal(self.target, reply.address, self._policy)
        source = self.target if keeps_fragment else replace(self.target, fragment="")
        try:
            target = check_redirect(location, source, self._policy, from_inside=from_inside)
        except FetchError as error:
            error.message = f"A redirect was refused. {error.message}"
            raise
        if self._page and target.origin != self._page.origin and self._policy.is_sensitive(target):
            message = "A page may not load a resource from a sensitive origin other than its own."
            raise FetchError("domain_not_allowed", message)
        if self._page:
            target = replace(target, is_resource=True)
        if self._on_redirect:
            self._on_redirect(target)
        if reply.cookies:
            from safefetch.transport.cookies import Cookies

            self._cookies.setdefault(bool(self.credentials()), Cookies()).store(self.target, reply.cookies)
        self.hops.append(target)
        self.call.note(
            "subrequest_allowed" if self._page else "redirect_allowed", url=loggable_url(target.url)
        )
