import pydantic
import pytest

from safefetch import Policy
from safefetch.policy.writing import to_toml
from tests.helpers import failure


@pytest.fixture
def write(tmp_path):
    def write(text, name="policy.toml", encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def test_the_default_preset_states_the_models_defaults():
    assert Policy.load("default") == Policy.load() == Policy()


def test_the_other_presets():
    strict, research = Policy.load(" Strict "), Policy.load("research")
    assert strict.conversation.private and strict.extraction.strict_visibility
    assert not strict.network.upgrade_http and not strict.extraction.allow_raw
    assert research == Policy().replace(conversation={"private": True, "link_budget_bits": 64})


def test_a_policy_is_frozen():
    with pytest.raises(pydantic.ValidationError):
        Policy().limits.timeout = 1


def test_extends_merges_tables_adds_deny_lists_and_replaces_other_lists(write, site):
    write(site.ca_file.read_text(), "base/ca.pem")
    write(
        'extends = "strict"\n[network]\nports = [1]\ndeny_domains = ["a.com"]\nca_file = "ca.pem"\n'
        "[limits]\nretries = 0",
        "base/base.toml",
    )
    path = write('extends = "base/base.toml"\n[network]\nports = [2]\ndeny_domains = ["b.com"]')
    policy = Policy.load(path)
    assert policy.network.ports == (2,)
    assert policy.network.deny_domains == ("a.com", "b.com")
    assert policy.network.ca_file == path.parent / "base" / "ca.pem"
    assert (policy.limits.retries, policy.network.upgrade_http) == (0, False)


def test_a_file_as_windows_saves_it(write):
    text = '\r\nversion = 1\r\n\r\n[politeness]\r\nrobots = " Ignore"\r\n'
    assert Policy.load(write(text, encoding="utf-8-sig")).politeness.robots == "ignore"
    assert "UTF-8" in failure(Policy.load, write(text, encoding="utf-16")).hint


@pytest.mark.parametrize(
    ("text", "key", "fix"),
    [
        ("[limits]\ntimeot = 5", "limits.timeot", "`timeout`"),
        ("[Limits]", "Limits", "`limits`"),
        ("timeout = 5", "timeout", "[limits]"),
        ("[limits]\ntimeout = -1", "limits.timeout", "greater than 0"),
        ("[limits]\ntimeout = nan", "limits.timeout", "finite"),
        ("[network]\nports = 443", "network.ports", "square brackets"),
        ("[network]\nverify = false", "network.verify", "Remove it"),
        ('[network]\nallow_domains = ["a.com", "github.io"]', "allow_domains[1]", "public suffix"),
        ('[network]\nallow_domains = ["*.a.com"]', "allow_domains[0]", "wildcard"),
        ('[network]\ndeny_domains = ["https://a.com"]', "deny_domains[0]", "no scheme"),
        ('[network]\ndeny_domains = ["a.com:443"]', "deny_domains[0]", "port"),
        ('[network]\nca_file = "none.pem"', "network.ca_file", "PEM"),
        ('[network]\nproxy = "socks5://a:1"', "network.proxy", "http://"),
        ('[network]\nuser_agent = "a\\r\\nX: y"', "network.user_agent", "one line"),
        ('[network]\nresolve = {"a.test" = ["nope"]}', "network.resolve", "address"),
        ('[[network.private_hosts]]\nhost = "a"', "private_hosts[0].networks", "required"),
        ('[[network.private_hosts]]\nhost = "a"\nnetworks = ["169.254.0.0/16"]', "networks[0]", "never"),
        ('[[network.private_hosts]]\nhost = "a"\nnetworks = ["10.0.0.1"]\nport = 1', "[0].port", "`ports`"),
        ('[[credentials]]\norigin = "https://a.com/x"\nenv = "A"', "credentials[0].origin", "no path"),
        (
            '[[credentials]]\norigin = "https://a.com"\nenv = "Bearer x"',
            "credentials[0].env",
            "not the secret",
        ),
        ('[conversation]\nopen_prefixes = ["https://a.com/?q="]', "open_prefixes[0]", "no query"),
        ("version = 2", "version", "version = 1"),
        ('extends = "stirct"', "extends", "strict"),
        ('extends = "policy.toml"', "extends", "preset"),
        (f'extends = "{"a" * 300}"', "extends", "preset"),
        ('[limits]\nextends = "strict"', "limits.extends", "top"),
        ("[limits", "TOML", "line"),
        (f"version = {'9' * 5000}", "TOML", "line"),
        ('[network]\nca_file = "C:\\Users\\me\\ca.pem"', "TOML", "single quotes"),
    ],
)
def test_a_bad_file_names_the_file_the_key_and_the_fix(write, text, key, fix):
    error = failure(Policy.load, write(text))
    assert error.code == "invalid_policy"
    assert "policy.toml" in error.message and key in error.message
    assert fix in error.hint


def test_a_missing_file_lists_the_presets():
    assert "research" in failure(Policy.load, "no-such-policy").hint


def test_a_written_policy_loads_again(write, site):
    policy = site.policy(credentials=[{"origin": site.origin, "env": "TOKEN"}])
    assert Policy.load(write(to_toml(policy.model_dump(mode="json")))) == policy


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf", b" \r\n\n", b"# Our allow list\n"])
def test_a_file_with_no_settings_is_not_taken_for_the_defaults(tmp_path, content):
    (tmp_path / "base.toml").write_bytes(content)
    (tmp_path / "child.toml").write_text('extends = "base.toml"')
    for name in ("base.toml", "child.toml"):
        error = failure(Policy.load, tmp_path / name)
        assert (error.code, "base.toml is empty" in error.message) == ("invalid_policy", True)
