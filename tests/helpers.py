import time

import pytest

import safefetch
from safefetch import FetchError

TEXT = "text/plain"


def failure(action, *arguments, **options):
    with pytest.raises(FetchError) as caught:
        action(*arguments, **options)
    return caught.value


def refusal(url, policy=None, **options):
    return failure(safefetch.fetch, url, policy, **options)


def eventually(condition):
    for _ in range(1000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def head(*fields, status=200):
    return "\r\n".join([f"HTTP/1.1 {status} X", "Content-Type: text/plain", *fields, "", ""]).encode()


def drip(request):
    request.write(head("Content-Length: 600"))
    for _ in range(600):
        request.write(b"x")
        time.sleep(0.05)
