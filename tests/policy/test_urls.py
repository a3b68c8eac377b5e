from ipaddress import ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

import safefetch
from safefetch import FetchError, Policy
from safefetch.agent.links import canonical
from safefetch.policy.addresses import scope_of
from safefetch.policy.domains import site_of
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import check_address, check_redirect, check_url, parse_url
from tests.helpers import failure

DEFAULT = Policy()
WIKI = {"host": "wiki.corp.test", "networks": ["10.0.0.0/24"], "ports": [8443]}
MIXED = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hI6kL9n"


def code(url, **network):
    return failure(safefetch.check, url, DEFAULT.replace(network=network)).code


def admits(address, url, **network):
    try:
        check_address(ip_address(address), parse_url(url), DEFAULT.replace(network=network))
    except FetchError as error:
        assert error.code == "private_address"
        return False
    return True


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("example.com/a", "https://example.com/a"),
        ("example.com:443?q=http://x", "https://example.com/?q=http://x"),
        ("//example.com", "https://example.com/"),
        ("\ufeff  HTTPS://EXAMPLE.com/a/../B c\r\n", "https://example.com/B%20c"),
        ("http://example.com:80/a#part", "https://example.com/a"),
        ("https://bücher.example/ü", "https://xn--bcher-kva.example/%C3%BC"),
        ("https://example.com\\@127.0.0.1/", "https://example.com/@127.0.0.1/"),
        ("https:example.com", "https://example.com/"),
        ("https://0x8.8.2056/", "https://8.8.8.8/"),
    ],
)
def test_urls_are_read_as_a_browser_reads_them(typed, meant):
    assert check_url(typed, DEFAULT).url == meant


@pytest.mark.parametrize("url", ["ftp://example.com", "file:///etc/passwd", "data:,x", "ws://example.com"])
def test_other_schemes_are_refused(url):
    assert code(url) == "https_required"


def test_http_is_refused_when_the_policy_says_so():
    assert check_url("http://example.com", DEFAULT).upgraded
    assert failure(safefetch.check, "http://example.com", "strict").code == "https_required"


@pytest.mark.parametrize("url", ["https://me:hunter2@example.com/", "https://hunter2@example.com/"])
def test_userinfo_is_refused_and_masked(url):
    error = failure(safefetch.check, url)
    assert (error.code, error.url) == ("invalid_url", "https://***@example.com/")


@pytest.mark.parametrize("start", ["\ufeffhttps://", '"https://', "//", "", "url=https://"])
@pytest.mark.parametrize("password", ["hunter2", "a/hunter2", "a#hunter2", "a@b?hunter2"])
def test_a_password_is_masked_however_the_url_was_pasted(start, password):
    error = failure(safefetch.check, f"{start}me:{password}@example.com/")
    assert error.url.endswith("***@example.com/")


@pytest.mark.parametrize("url", ["https://a.com/@me", "a.com:443/@me", "https://[::1]/@me", "a.com/b:c@d"])
def test_an_at_sign_in_a_path_is_not_masked(url):
    assert loggable_url(url) == url


@pytest.mark.parametrize(
    "host", ["a..b", ".a.b", "a.b..", "a" * 64 + ".com", "a." * 127 + "bb", "a{b}.c", "."]
)
def test_names_that_dns_cannot_hold_are_refused(host):
    assert code(f"https://{host}/") == "invalid_url"


@pytest.mark.parametrize(
    "url", ["", "  ", "word", "/path", "https://", "https://[::1", "https://a.b/\ud800", None]
)
def test_what_is_not_a_url_is_refused(url):
    assert code(url) == "invalid_url"


def test_length_is_capped_before_and_after_encoding():
    longest = "https://example.com/".ljust(8192, "a")
    safefetch.check(longest)
    assert code(longest + "a") == code("https://example.com/" + "é" * 1400) == "invalid_url"


@pytest.mark.parametrize(
    "start",
    [
        *["https://", "HTTP:", "ht\ttps:\\\n/", "//", "\\/\r/", "\x01wss://", "file://"],
        *["https://a[/", "//a[?", "//a[\\]", "//[@a[]b[/"],
    ],
)
@pytest.mark.parametrize("host", ["\u0f73\u0316" * 2000, "%C3%A9.xn--" + "a" * 600, "é\t" * 700], ids=len)
def test_a_huge_host_is_refused_before_idna_reads_it(start, host, monkeypatch):
    monkeypatch.delattr("ada_url.URL")
    monkeypatch.delattr("safefetch.agent.links.normalize_url")
    with pytest.raises(safefetch.FetchError, match="far longer than DNS"):
        parse_url(f"{start}{host}/", "https://example.com/")
    assert canonical(f"{start}{host}/") is None


@pytest.mark.parametrize("start", ["", "/", "?", "#", "[", "//example.com/[", "https://example.com?a[]="])
def test_a_long_token_is_not_taken_for_a_host(start):
    assert parse_url(start + "a" * 4000, "https://example.com/").host == "example.com"


def test_a_bracketed_host_ends_at_its_bracket():
    assert canonical(url := "https://[2001:db8::1]/" + "a" * 4000) == url


def test_a_huge_password_is_named_as_a_cause_and_never_repeated():
    with pytest.raises(safefetch.FetchError) as refusal:
        safefetch.check(url := f"https://ann:{'sesame' * 100}@example.com/")
    assert "password" in refusal.value.hint
    assert "sesame" not in f"{refusal.value} {refusal.value.url} {loggable_url(url)}"


def test_the_longest_international_path_passes():
    safefetch.check("https://example.com/" + "é" * ((8192 - 20) // 6))


@pytest.mark.parametrize("form", ["<{}>", " < {} >\r\n", '"{}"', "'{}'", "`{}`"])
def test_a_url_is_read_out_of_its_brackets_or_quotes(form):
    target = check_url(form.format("https://example.com/a?b=1#c"), Policy())
    assert (target.url, target.fragment) == ("https://example.com/a?b=1", "c")
    assert code(form.format("https://10.0.0.1/")) == "private_address"


def test_a_bar_in_angle_brackets_is_ambiguous():
    assert "label" in failure(safefetch.check, "<https://example.com/?a=b|c>").message


def test_ports_outside_the_policy_are_refused():
    assert code("https://example.com:8443/") == code("example.com:22") == "port_not_allowed"
    safefetch.check("https://example.com:8443/", DEFAULT.replace(network={"ports": [8443]}))


@pytest.mark.parametrize(
    "host", ["127.1", "2130706433", "0x7f.1", "0177.0.0.1", "①②⑦.0.0.1", "127.0.0.1.", "[::ffff:a00:1]", "0"]
)
def test_private_literals_are_refused_in_every_spelling(host):
    assert code(f"https://{host}/") == "private_address"


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST.", "a.b.localhost", "metadata.google.internal"])
def test_local_names_are_refused(host):
    assert code(f"https://{host}/") == "private_address"


def test_domain_lists_match_at_label_borders_and_deny_wins():
    lists = {"allow_domains": [" Example.COM. ", "bücher.de"], "deny_domains": ["ads.example.com"]}
    for host in ("example.com", "a.b.EXAMPLE.com.", "xn--bcher-kva.de", "leads.example.com"):
        safefetch.check(host, DEFAULT.replace(network=lists))
    for host in (
        "notexample.com",
        "example.com.evil.org",
        "ads.example.com",
        "x.ads.example.com.",
        "8.8.8.8",
    ):
        assert code(host, **lists) == "domain_not_allowed"


def test_a_denied_address_is_denied_in_its_ipv6_spelling():
    assert code("https://[::ffff:8.8.8.8]/", deny_domains=["8.8.8.8"]) == "domain_not_allowed"


@pytest.mark.parametrize(
    "prefix",
    ["sk-", "sk-proj-", "sk-ant-api03-", "ghp_", "github_pat_", "sk_live_", "xoxb-1-", "AIza", "hf_"],
)
def test_keys_are_refused_and_never_repeated(prefix):
    key = prefix + MIXED
    encoded = "".join(f"%{ord(character):02x}" for character in key)
    for url in (f"a.com/?q={key}", f"a.com/{key}/x", f"a.com/{encoded}", f"https://{key}.a.com/"):
        error = failure(safefetch.check, url)
        assert error.code == "secret_in_url"
        assert MIXED[:20] not in str(error.model_dump())
        assert encoded[-30:] not in error.url


def test_signed_links_and_slugs_pass():
    key_id = "AKIA" + "Q7" * 8
    assert code(f"a.com/?id={key_id}") == "secret_in_url"
    for rest in (
        f"f?X-Amz-Credential={key_id}%2F20260101%2Fs3&X-Amz-Signature={'ab' * 32}",
        f"f?AWSAccessKeyId={key_id}&Signature={MIXED}",
        f"f?sv=2024-01-01&sig={MIXED}%3D&token=eyJhbGciOiJIUzI1NiJ9.{MIXED}.{MIXED}",
        "sk-telecom-announces-a-new-partnership-for-2026",
        "sk-admin-guide-for-new-users-and-teams",
        f"task-{MIXED}",
    ):
        safefetch.check(f"https://example.com/{rest}")


def test_a_configured_credential_is_refused_in_any_url(monkeypatch):
    monkeypatch.setenv("WIKI_AUTH", "Bearer open/sesame+42")
    policy = DEFAULT.replace(credentials=[{"origin": "https://wiki.example.com", "env": "WIKI_AUTH"}])
    for spelling in ("open/sesame+42", "open%2Fsesame%2B42", "%6Fpen/sesame+42"):
        error = failure(safefetch.check, f"https://example.com/?q={spelling}", policy)
        assert error.code == "secret_in_url"
        assert "sesame" not in str(error.model_dump())


def test_logged_urls_have_no_query():
    assert loggable_url("https://a.com/p?name=value&bare#part") == "https://a.com/p?***"


def test_a_private_host_needs_its_name_network_and_port():
    hosts = {"private_hosts": [WIKI]}
    assert admits("10.0.0.7", "wiki.corp.test:8443", **hosts)
    assert not admits("10.0.1.7", "wiki.corp.test:8443", **hosts)
    assert not admits("8.8.8.8", "wiki.corp.test:8443", **hosts)
    assert not admits("10.0.0.7", "wiki.corp.test", **hosts)
    assert not admits("10.0.0.7", "a.wiki.corp.test:8443", **hosts)
    assert code("example.com:8443", **hosts) == "port_not_allowed"


@pytest.mark.parametrize("address", ["169.254.169.254", "169.254.1.1", "100.100.100.200", "fd00:ec2::254"])
def test_link_local_and_metadata_addresses_can_never_be_admitted(address):
    everything = {**WIKI, "networks": ["0.0.0.0/0", "::/0"]}
    assert not admits(address, "wiki.corp.test:8443", private_hosts=[everything])
    assert not admits(address, "a.test", allow_private_addresses=True, allow_fake_ip=True)


def test_a_public_site_cannot_redirect_into_a_private_host():
    policy = DEFAULT.replace(network={"private_hosts": [WIKI], "allow_private_addresses": True})
    source = parse_url("https://example.com/")
    for inward in ("https://wiki.corp.test:8443/", "https://10.0.0.1/", "https://localhost/"):
        assert failure(check_redirect, inward, source, policy, from_inside=False).code == "private_address"
        assert check_redirect(inward, source, policy, from_inside=True).url == inward


def test_fake_ip_answers_have_a_narrow_opt_in():
    error = failure(check_address, ip_address("198.18.0.5"), parse_url("example.com"), DEFAULT)
    assert "fake-IP" in error.message
    assert "allow_fake_ip" in error.hint
    assert admits("198.18.0.5", "example.com", allow_fake_ip=True)
    assert not admits("10.0.0.1", "example.com", allow_fake_ip=True)
    assert code("https://198.18.0.5/", allow_fake_ip=True) == "private_address"


def test_a_site_is_the_registrable_domain():
    sites = {"a.b.co.uk": "b.co.uk", "x.me.github.io": "me.github.io", "a.corp.test": "corp.test"}
    assert {host: site_of(parse_url(host)) for host in sites} == sites


PIECES = st.sampled_from(
    [
        *"/\\@:.#?%[] \t\n\0。",
        "https://",
        "http:",
        "//",
        "127.0.0.1",
        "0x7f",
        "::1",
        "example.com",
        "%2e",
        "443",
    ]
)


@given(st.lists(PIECES | st.text(max_size=4), max_size=10).map("".join))
def test_any_text_is_refused_or_is_a_stable_public_https_url(text):
    try:
        target = check_url(text, DEFAULT)
    except FetchError as error:
        assert error.url.isascii() and error.url.isprintable()
        return
    assert target.url == f"https://{target.authority}{target.request_target}"
    assert target.request_target.startswith("/")
    assert target.url.isascii() and target.url.isprintable() and " " not in target.url
    assert target.port == 443
    assert target.literal is None or scope_of(target.literal) is None
    assert parse_url(target.url).host == target.host
