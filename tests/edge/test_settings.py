import json

import pytest

from conductor import settings
from conductor.errors import Invalid

AUTO = {"reach": {"mode": "auto"}}
FILES = {"certFile": "/c", "keyFile": "/k"}


@pytest.fixture
def load(tmp_path):
    def load(content, **environ):
        (file := tmp_path / "conductor.json").write_text(json.dumps(content))
        return settings.load(file, {}, {f"CONDUCTOR_{n}": value for n, value in environ.items()})

    return load


def test_each_variable(load):
    loaded = load(
        {"tls": {"acme": True}},
        REACH="manual",
        REACH_STUN="stun.example.net",
        REACH_PUBLIC_PORT="4443",
        REACH_PUBLIC_PORT_80="1",
        TLS_ACME_CA="https://ca.example/dir",
        TLS_ACME_DOMAINS="Bücher.example., *.example.net",
        TLS_ACME_CHALLENGE="dns-01",
        TLS_ACME_DNS_PROVIDER="exec",
        TLS_ACME_DNS_ENV="EXEC_PATH=/bin/edit, KEY=a=b",
    )
    reach, acme = loaded.reach, loaded.tls.acme
    assert (reach.mode, reach.public_port, reach.public_port_80) == ("manual", 4443, True)
    assert reach.stun_server == "stun:stun.example.net:3478"
    assert str(loaded.tls.address) == "0.0.0.0:8443"
    assert acme.ca_directory == "https://ca.example/dir"
    assert acme.domains == ["xn--bcher-kva.example", "*.example.net"]
    assert acme.dns_env["KEY"].get_secret_value() == "a=b"


def test_a_variable_turns_acme_on_and_off(load):
    assert load({}).tls.address is None
    assert load(AUTO, TLS_ACME="1").tls.acme.for_public_address
    assert load({"tls": {"acme": {"domains": ["a.example"]}}}, TLS_ACME="0").tls.address is None


@pytest.mark.parametrize(
    ("tls", "words"),
    [
        (5, '"tls" must be a JSON object'),
        ({"certFile": "/c"}, 'needs both "certFile" and "keyFile"'),
        (FILES | {"acme": True}, "not both"),
        ({"listen": ":443"}, 'beside its "listen"'),
        ({"acme": True}, '"reach" needs the "mode" auto or manual'),
        ({"acme": {"domain": "a.example"}}, 'Did you mean "domains"'),
        ({"acme": {"domains": ["https://a.example"]}}, "with no scheme"),
        ({"acme": {"domains": ["*.a.example"]}}, "dns-01 for a wildcard"),
        ({"acme": {"challenge": "dns-01"}}, 'needs a "dnsProvider"'),
        ({"acme": {"challenge": "dns-01", "dnsProvider": "exec"}}, "cannot prove an address"),
    ],
)
def test_a_mistake_is_named(load, tls, words):
    with pytest.raises(Invalid, match=words):
        load({"tls": tls})
