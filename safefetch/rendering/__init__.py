"""Runs a page's scripts in a Chromium that has no network of its own.

`pool` keeps a few browsers warm, and `launch` starts each under a `keeper` process that confines it. A
`visit` opens one page over the `devtools` protocol. `interception` hands each of the page's requests to the
caller, who answers through the guard. `settling` waits until the page is done, and `pictures` records what it
looks like. Nothing here parses that record: extraction does, in a worker. docs/rendering.md has the rules.
"""
