"""Downloads one page and has it read, with whatever else the reading turns out to need.

A reader has no network access, so it may answer with URLs instead of a document. A resource, such as a
stylesheet, is fetched and the reader runs again. A URL that replaces the page, as in a refresh or a script's
navigation, is followed like a redirect. A page reaches a browser only after the static reader has found that
it is no bot wall.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from safefetch.errors import FetchError
from safefetch.extraction import bot_walls
from safefetch.extraction.formats.table import accept_header, format_of, refuse_unreadable
from safefetch.extraction.options import Options
from safefetch.extraction.resources import Need
from safefetch.fetching.kept_page import KeptPage
from safefetch.fetching.offload import run_job
from safefetch.fetching.subrequests import Subrequests
from safefetch.policy.credentials import scrubber_for
from safefetch.policy.models import Policy
from safefetch.text.document import Document
from safefetch.text.pages import first_page_for
from safefetch.transport.chain import Chain
from safefetch.transport.client.get import Client, Wanted
from safefetch.transport.reply import Reply
from safefetch.workers.jobs import ExtractJob
from safefetch.workers.pool import shared_pool

if TYPE_CHECKING:
    from safefetch.fetching.rendered_page import Renderer


class PageReading:
    def __init__(self, client: Client, policy: Policy, chain: Chain, *, use_cache: bool) -> None:
        self._client, self._policy, self._chain, self._use_cache = client, policy, chain, use_cache
        self._renderer: Renderer | None = None

    def kept(self, job: ExtractJob | None) -> KeptPage | None:
        """The page that `run` has read with `job`. None if no selector can be applied to it."""
        scrubber = scrubber_for(self._policy)
        if job is None:
            assert self._renderer and self._renderer.job
            return KeptPage(self._renderer.job, self._renderer.notices, scrubber)
        has_elements = format_of(job.body, job.options.content_type).takes_selector
        return KeptPage(job, (), scrubber) if has_elements and job.options.mode != "raw" else None

    @property
    def counts(self) -> dict[str, int]:
        """What a browser asked for, if there was one."""
        return self._renderer.counts if self._renderer else {}

    async def run(self, options: Options) -> tuple[Reply, Document, ExtractJob | None]:
        """The job is the one that gave the document, or None if the page was rendered."""
        wanted = self._wanted(options)
        if self._policy.extraction.isolate:
            shared_pool().warm()
        alone = False
        while True:
            reply = await self._client.get(self._chain, wanted, use_cache=self._use_cache, alone=alone)
            try:
                answer, job = await self._read(reply, options)
            except FetchError as error:
                error.http_status = error.http_status or reply.status
                raise
            if isinstance(answer, Document):
                return reply, answer, job
            if not (alone := reply.lacks_its_cookies):
                assert answer
                self._chain.follow(answer.url, reply, keeps_fragment=job is not None)

    def _wanted(self, options: Options) -> Wanted:
        return Wanted(
            accept_header(options.mode, options.selector),
            self._policy.limits.max_bytes,
            check_headers=self._check_headers,
            explain=bot_walls.refuse_challenge,
        )

    def _subrequests(self, reply: Reply) -> Subrequests:
        return Subrequests(self._client, self._policy, self._chain, reply, use_cache=self._use_cache)

    async def _read(self, reply: Reply, options: Options) -> tuple[Document | Need | None, ExtractJob | None]:
        """The answer is None if the page must be asked for again, to get cookies of this call's own."""
        content_type, refresh = (reply.headers.get(name, "") for name in ("content-type", "refresh"))
        target = self._chain.target
        first_page = first_page_for(target.fragment)
        options = replace(
            options, content_type=content_type, refresh=refresh, url=target.url, first_page=first_page
        )
        when = self._policy.rendering.when if reply.is_web_page and options.mode != "raw" else "never"
        try:
            linked_styles = options.linked_styles and when != "always"
            return await self._read_static(reply, replace(options, render=when, linked_styles=linked_styles))
        except FetchError as error:
            if error.code != "needs_javascript" or self._policy.rendering.when == "never":
                raise
            if when == "never":
                error.hint = "It is not served as a web page, so a browser would not run them either."
                raise
        if reply.lacks_its_cookies:
            return None, None
        from safefetch.fetching.rendered_page import Renderer

        self._renderer = self._renderer or Renderer(
            self._client, self._policy, self._chain, use_cache=self._use_cache
        )
        return await self._renderer.read(reply, options), None

    async def _read_static(self, reply: Reply, options: Options) -> tuple[Document | Need, ExtractJob]:
        subrequests = self._subrequests(reply)
        while True:
            job = ExtractJob(reply.body, replace(options, resources=subrequests.resources))
            answer = await self._parse(job)
            if isinstance(answer, Document):
                return answer, job
            if answer[0].replaces_page:
                return answer[0], job
            await subrequests.get(answer)

    async def _parse(self, job: ExtractJob) -> Document | tuple[Need, ...]:
        return await run_job(job, isolate=self._policy.extraction.isolate)

    def _check_headers(self, status: int, headers: Mapping[str, str]) -> None:
        bot_walls.refuse_challenge(status, b"", headers)  # AWS WAF sends its challenge with status 202.
        length = headers.get("content-length", "")[:20]
        is_too_long = length.isdecimal() and int(length) > self._policy.limits.max_bytes
        refuse_unreadable(headers.get("content-type", ""), is_too_long=is_too_long)
