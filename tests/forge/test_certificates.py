"""A forge whose certificate comes from a company's own authority, which the test makes."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from support.github_server import listening

from remit.forge import http, locate
from remit.forge.base import Unavailable
from remit.git.repo import Repo
from remit.rules import settings


def certificate(name, key, signer, extension):
    now = datetime.now(UTC)
    unsigned = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string("CN=Company"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=1),
    )
    return unsigned.add_extension(extension, critical=False).sign(signer, hashes.SHA256()).public_bytes(Encoding.PEM)


@pytest.fixture
def site(checking, tmp_path, monkeypatch):
    """Its address. The authority's certificate is in `company.pem`."""
    authority = ec.generate_private_key(ec.SECP256R1())
    key = ec.generate_private_key(ec.SECP256R1())
    is_an_authority = x509.BasicConstraints(ca=True, path_length=None)
    (tmp_path / "company.pem").write_bytes(certificate("Company", authority, authority, is_an_authority))
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (tmp_path / "forge.pem").write_bytes(private + certificate("Forge", key, authority, loopback))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "forge.pem")
    monkeypatch.chdir(checking.root)
    monkeypatch.setattr(http, "PAUSES", ())
    with listening(lambda *_: (200, {}, b'{"version": "1"}'), tls) as url:
        yield url


def version(url):
    return http.Api(url, {}, "Get a token.").get("/version")["version"]


@pytest.mark.parametrize("variable", ["GIT_SSL_CAINFO", "SSL_CERT_FILE", "CURL_CA_BUNDLE"])
def test_an_authority_in_the_environment_is_trusted(site, tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, str(tmp_path / "company.pem"))
    assert version(site) == "1"


@pytest.mark.parametrize("key", ["http.sslCAInfo", "http.{site}.sslCAInfo"])
def test_an_authority_that_git_trusts_is_trusted(world, site, key):
    world.git("config", "--global", key.format(site=site), "~/../company.pem")
    assert version(site) == "1"


def test_any_other_is_refused_with_the_fix(world, site):
    world.git("config", "--global", "http.https://git.example.org.sslCAInfo", "~/../company.pem")
    world.git("remote", "add", "origin", f"{site}/team/cart.git")
    with pytest.raises(Unavailable, match=r"certificate verify failed(?s:.*)http\.sslCAInfo"):
        version(site)
    with pytest.raises(Unavailable, match=r"certificate verify failed(?s:.*)http\.sslCAInfo"):
        locate.remote_of(Repo.find(world.root), settings.Forge())
