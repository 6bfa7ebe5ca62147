import asyncio
import base64
import hmac
import json
import time
from contextlib import suppress
from datetime import timedelta

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from support.loopback import http_server
from support.nodes import SECRET, Node, token
from taskinbox.engine import Identity, Unavailable
from taskinbox.graph.runtime import Unauthenticated
from taskinbox.server import key_set, tokens
from taskinbox.server.settings import Settings
from taskinbox.server.tokens import TokenVerifier, sign

ISSUER = "https://id.example.com/"
KEYS = {
    "old": (rsa.generate_private_key(65537, 2048), "RS256"),
    "new": (ec.generate_private_key(ec.SECP256R1()), "ES256"),
    "edwards": (ed25519.Ed25519PrivateKey.generate(), "EdDSA"),
    "weak": (rsa.generate_private_key(65537, 1024), "RS256"),
}


def claims(**changes):
    return {"sub": "ann", "aud": "taskinbox", "iss": ISSUER, "exp": int(time.time()) + 600, **changes}


def signed(name, kid=None, **changes):
    return jwt.encode(claims(**changes), jwt.Key.load(*KEYS[name]), headers={"kid": kid or name})


def by_hand(header, secret=None):
    """The library will not make these."""

    def part(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    body = b".".join(part(json.dumps(each).encode()) for each in (header, claims()))
    return (body + b"." + part(hmac.digest(secret, body, "sha256") if secret else b"")).decode()


def public(name):
    key, algorithm = KEYS[name]
    return jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True) | {"kid": name}


class Provider:
    def __init__(self):
        self.keys, self.outage, self.fetches = [public("old")], None, 0

    def answer(self, path, body):
        self.fetches += 1
        return self.outage or (200, json.dumps({"keys": self.keys}).encode())


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr(key_set, "SECONDS_BETWEEN_FETCHES", 0)
    provider = Provider()
    with http_server(provider.answer) as provider.url:
        yield provider


def trusting(provider, **settings):
    return TokenVerifier(Settings(jwks_url=provider.url, jwt_issuer=ISSUER, **settings))


async def identity(text, **settings):
    return (await TokenVerifier(Settings(jwt_secret=SECRET, **settings)).verify(f"Bearer {text}")).identity


async def test_a_token_gives_the_identity_in_its_claims():
    text = token("ann", tenant="acme", roles=["a b"], queues=["q"], permissions=["openid", "tasks:manage"])
    assert await identity(text) == Identity("ann", "acme", ["a b"], ["q"], ["openid", "tasks:manage"])
    assert await identity(token("bob")) == Identity("bob", "default")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (token(seconds=-1), "expired"),
        (token(seconds=-3600), "expired"),
        (token(exp=None), "no exp claim"),
        (token(exp="soon"), "not a well-formed"),
        (token(exp=float("inf")), "not a well-formed"),
        (token(nbf=time.time() + 86400), "not valid yet"),
        (token(aud="billing"), "another audience"),
        (token(aud=None), "no aud claim"),
        (token(sub=None), "sub claim"),
        (token(" "), "sub claim"),
        (token("a\0b"), "identity is not valid"),
        (token("a" * 256), "identity is not valid"),
        (token(tenant=""), "tenant claim"),
        (token(tenant=["acme"]), "tenant claim"),
        (token(roles=[1]), "roles claim must be text"),
        (token(roles=map(str, range(600)), queues=map(str, range(401))), "1,000"),
        (jwt.encode(claims(), jwt.Key.load("another secret" * 3, "HS256")), "signature is wrong"),
        (jwt.encode(claims(), jwt.Key.load(SECRET, "HS512")), "algorithm"),
        (by_hand({"alg": "none"}), "algorithm"),
        (by_hand({"alg": ["HS256"]}), "algorithm|well-formed"),
        (signed("old"), "algorithm"),
        ("not.a.token", "not a well-formed"),
        ("é\ud800", "bearer token"),
        ("", "token"),
    ],
    ids=lambda value: ascii(value[:24]) if not value.startswith("ey") else "",
)
async def test_a_bad_token_is_refused_with_its_reason(text, reason):
    with pytest.raises(Unauthenticated, match=reason):
        await identity(text)


async def test_a_clock_that_is_a_little_ahead_and_a_far_expiry_are_fine():
    soon = time.time() + 20
    assert (await identity(token(iat=soon, nbf=soon, exp=10**30))).user == "ann"


async def test_a_named_tenant_claim_is_required():
    assert (await identity(token(org={"id": "acme"}), jwt_tenant_claim="org.id")).tenant == "acme"
    with pytest.raises(Unauthenticated, match="tenant claim"):
        await identity(token(), jwt_tenant_claim="tenant")


@pytest.mark.parametrize(
    ("settings", "given"),
    [
        pytest.param(
            {
                "jwt_roles_claim": "realm_access.roles,/resource_access/my.app/roles",
                "jwt_tenant_claim": "org",
            },
            {
                "realm_access": {"roles": ["finance"]},
                "resource_access": {"my.app": {"roles": ["legal"]}},
                "org": "acme",
                "scope": "workflows:start",
            },
            id="Keycloak",
        ),
        pytest.param(
            {
                "jwt_roles_claim": "https://example.com/roles",
                "jwt_permissions_claim": "permissions",
                "jwt_tenant_claim": "org_id",
            },
            {
                "https://example.com/roles": ["finance", "legal"],
                "permissions": ["workflows:start"],
                "org_id": "acme",
            },
            id="Auth0",
        ),
        pytest.param(
            {
                "jwt_user_claim": "oid",
                "jwt_tenant_claim": "tid",
                "jwt_roles_claim": "groups",
                "jwt_permissions_claim": "roles",
            },
            {
                "sub": "x",
                "oid": "ann",
                "tid": "acme",
                "groups": ["finance", "legal"],
                "roles": ["workflows:start"],
            },
            id="Entra",
        ),
    ],
)
async def test_providers_keep_claims_in_places_of_their_own(settings, given):
    ann = Identity("ann", "acme", ["finance", "legal"], [], ["workflows:start"])
    assert await identity(jwt.encode(claims(**given), jwt.Key.load(SECRET, "HS256")), **settings) == ann
    minted = sign(ann, Settings(jwt_secret=SECRET, **settings), timedelta(hours=1))
    assert await identity(minted, **settings) == ann


async def test_a_remembered_token_still_expires(monkeypatch):
    verifier, text = TokenVerifier(Settings(jwt_secret=SECRET)), token(seconds=100)
    assert await verifier.verify(text) is await verifier.verify(text)
    later = time.time() + 101
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(Unauthenticated, match="expired"):
        await verifier.verify(text)


async def test_only_so_many_tokens_are_remembered(monkeypatch):
    monkeypatch.setattr(tokens, "REMEMBERED_BYTES", 1000)
    verifier, text = TokenVerifier(Settings(jwt_secret=SECRET)), token()
    first = await verifier.verify(text)
    for number in range(10):
        await verifier.verify(token(f"user {number}"))
    assert await verifier.verify(text) is not first


async def test_a_new_key_works_at_once_and_a_withdrawn_one_stops(provider):
    async with trusting(provider, jwks_refresh="20ms") as verifier:
        remembered = signed("old")
        await verifier.verify(remembered)
        provider.keys = []
        async with asyncio.timeout(30):
            with suppress(Unauthenticated):
                while await verifier.verify(remembered):  # noqa: ASYNC110 - only the refusal shows it
                    await asyncio.sleep(0.01)
    async with trusting(provider) as verifier:
        with pytest.raises(Unauthenticated, match="does not list"):
            await verifier.verify(signed("new"))
        provider.keys = [{"kty": "unheard of"}, public("new"), public("edwards")]
        assert (await verifier.verify(signed("new"))).identity.user == "ann"
        assert (await verifier.verify(signed("edwards"))).identity.user == "ann"


@pytest.mark.parametrize("outage", [(503, b""), (200, b"<html>"), (200, b"{}")])
async def test_known_keys_outlast_an_outage_and_unknown_ones_are_not_called_bad(provider, outage):
    async with trusting(provider) as verifier:
        await verifier.verify(signed("old"))
        provider.outage, provider.keys = outage, [public("new")]
        with pytest.raises(Unavailable):
            await verifier.verify(signed("new"))
        assert (await verifier.verify(signed("old", sub="bob"))).identity.user == "bob"
        provider.outage = None
        assert (await verifier.verify(signed("new"))).identity.user == "ann"


async def test_made_up_key_ids_share_one_fetch_and_only_so_many_wait_for_it(provider):
    async with trusting(provider) as verifier:
        await verifier.verify(signed("old"))
        before = provider.fetches
        attempts = [verifier.verify(signed("new", kid=f"made up {n}")) for n in range(60)]
        refusals = await asyncio.gather(*attempts, return_exceptions=True)
        assert list(map(type, refusals)) == [Unauthenticated] * 50 + [Unavailable] * 10
        assert provider.fetches == before + 1


@pytest.mark.filterwarnings("ignore::jwt.InsecureKeyLengthWarning")
async def test_a_key_set_refuses_what_its_keys_did_not_properly_sign(provider):
    shared = {"kty": "oct", "kid": "shared", "k": base64.urlsafe_b64encode(SECRET.encode()).decode()}
    provider.keys += [shared, public("weak"), public("edwards") | {"use": "enc"}]
    pem = (
        KEYS["old"][0]
        .public_key()
        .public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    )
    async with trusting(provider) as verifier:
        for text, reason in [
            (by_hand({"alg": "none", "kid": "old"}), "algorithm"),
            (by_hand({"alg": "HS256", "kid": "old"}, pem), "algorithm"),
            (by_hand({"alg": "HS256", "kid": "shared"}, SECRET.encode()), "algorithm"),
            (by_hand({"alg": "RS256", "kid": ["old"]}), "well-formed"),
            (signed("new", kid="old"), "algorithm"),
            (signed("weak", kid="old"), "signature is wrong"),
            (signed("weak"), "too weak"),
            (signed("edwards"), "does not list"),
            (signed("old", iss="https://id.example.com"), "another issuer"),
            (signed("old", aud="billing"), "another audience"),
        ]:
            with pytest.raises(Unauthenticated, match=reason):
                await verifier.verify(text)


def test_a_node_waits_out_a_provider_that_is_down_when_it_starts(provider, database_url):
    provider.outage = (503, b"")
    node = Node(database_url, jwt_secret=None, jwks_url=provider.url, jwt_issuer=ISSUER)
    try:
        node.launch()
        node.wait_until_ready("/healthz")
        assert node.http.get("/readyz").status_code == 503
        assert node.post("{ viewer { user } }", signed("old")).status_code == 503
        provider.outage = None
        assert node.ask("{ viewer { user } }", signed("old")) == {"viewer": {"user": "ann"}}
        assert node.http.get("/readyz").status_code == 200
        assert node.post("{ viewer { user } }", token(iss=ISSUER)).status_code == 401
    finally:
        node.close()
