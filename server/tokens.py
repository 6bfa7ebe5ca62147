"""Checks bearer tokens against a shared secret or a provider's key set, and signs them with the secret."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable
from datetime import UTC, datetime, timedelta
from typing import Self

import jwt
from pydantic import SecretStr
from starlette.requests import HTTPConnection

from ..engine import Identity
from ..graph.runtime import Credentials, Unauthenticated
from .claims import claims_for, identity_from
from .faults import StartupError
from .key_set import KeySet
from .settings import Settings

# The settings choose the family of algorithms. A token's own header never does.
SECRET_ALGORITHM = "HS256"
PUBLIC_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]

# A provider's clock may be a little ahead of ours. This never extends `exp`.
CLOCK_SKEW_SECONDS = 60
LATEST_EXPIRY = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
REMEMBERED_BYTES = 4 * 1024 * 1024

# The library's own messages may quote parts of the token.
EXPIRED = "The token has expired."
REASONS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: EXPIRED,
    jwt.ImmatureSignatureError: "The token is not valid yet.",
    jwt.InvalidAudienceError: "The token is for another audience.",
    jwt.InvalidIssuerError: "The token is from another issuer.",
    jwt.InvalidAlgorithmError: "The token is signed with an algorithm that is not accepted.",
    jwt.InvalidSignatureError: "The token's signature is wrong.",
    jwt.InvalidKeyError: "The token is signed with a key that is too weak.",
}


def require_key(settings: Settings) -> None:
    if not settings.jwt_secret and not settings.jwks_url:
        raise StartupError(
            "There is no key to check tokens with. Set TASKINBOX_JWKS_URL and TASKINBOX_JWT_ISSUER to use an "
            "identity provider, or TASKINBOX_JWT_SECRET to a shared secret (`openssl rand -hex 32` makes "
            "one). To look around first, run `taskinbox demo`."
        )


def sign(identity: Identity, settings: Settings, lifetime: timedelta) -> str:
    if not settings.jwt_secret:
        raise StartupError("Signing a token needs TASKINBOX_JWT_SECRET, with the value that the server has.")
    now = datetime.now(UTC)
    claims = {"aud": settings.jwt_audience[0], "iat": now, "exp": now + lifetime}
    if settings.jwt_issuer:
        claims["iss"] = settings.jwt_issuer
    return jwt.encode(claims_for(identity, settings) | claims, _secret_key(settings.jwt_secret))


def _secret_key(secret: SecretStr) -> jwt.Key:
    try:
        return jwt.Key.load(secret.get_secret_value(), SECRET_ALGORITHM)
    except jwt.InvalidKeyError:
        raise StartupError("TASKINBOX_JWT_SECRET looks like a key, not a shared secret.") from None


class TokenVerifier:
    """An `authenticate` function for bearer tokens. Inside `async with`, it keeps its key set fresh.

    A client sends one token many times, so each is verified once, until it expires or the keys change.
    """

    def __init__(self, settings: Settings) -> None:
        require_key(settings)
        self._settings = settings
        self._secret = _secret_key(settings.jwt_secret) if settings.jwt_secret else None
        self._verified = OrderedDict[str, Credentials]()
        self._verified_bytes = 0
        self._refreshing: asyncio.Task[None] | None = None
        self._key_set = (
            KeySet(settings.jwks_url, refresh=settings.jwks_refresh, on_change=self._forget)
            if settings.jwks_url
            else None
        )

    async def __aenter__(self) -> Self:
        if self._key_set:
            self._refreshing = asyncio.create_task(self._key_set.keep_fresh())
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._refreshing:
            self._refreshing.cancel()
            await asyncio.wait([self._refreshing])

    @property
    def ready(self) -> bool:
        return self._key_set is None or self._key_set.loaded

    def __call__(self, _: HTTPConnection, authorization: str | None) -> Awaitable[Credentials]:
        return self.verify(authorization)

    async def verify(self, authorization: str | None) -> Credentials:
        """Takes `Bearer <token>`. The word may be left out, as WebSocket clients often do."""
        if not authorization:
            raise Unauthenticated("A bearer token is required.")
        credentials = self._verified.get(authorization)
        if credentials is None:
            credentials = await self._check(authorization)
            self._remember(authorization, credentials)
        if (credentials.expires_at or 0) <= time.time():
            raise Unauthenticated(EXPIRED)
        return credentials

    async def _check(self, authorization: str) -> Credentials:
        scheme, _, token = authorization.strip().rpartition(" ")
        if scheme.strip().lower() not in ("bearer", "") or not token.isascii():
            raise Unauthenticated("A bearer token is required.")
        try:
            key, algorithms = await self._key_for(token)
            claims = jwt.decode(
                token,
                key,
                algorithms,
                audience=self._settings.jwt_audience,
                issuer=self._settings.jwt_issuer,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp"], "enforce_minimum_key_length": True},
            )
        except jwt.MissingRequiredClaimError as error:
            raise Unauthenticated(f"The token has no {error.claim} claim.") from None
        except jwt.PyJWTError as error:
            raise Unauthenticated(REASONS.get(type(error), "The token is not a well-formed JWT.")) from None
        return Credentials(identity_from(claims, self._settings), min(int(claims["exp"]), LATEST_EXPIRY))

    async def _key_for(self, token: str) -> tuple[jwt.PyJWK | jwt.Key, list[str]]:
        if self._secret is not None:
            return self._secret, [SECRET_ALGORITHM]
        if self._key_set is None or self._refreshing is None:
            raise RuntimeError(
                "Use a TokenVerifier inside `async with`, or it would never see a key withdrawn."
            )
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in PUBLIC_ALGORITHMS:
            raise jwt.InvalidAlgorithmError
        key = await self._key_set.key(header.get("kid"))
        if key is None:
            raise Unauthenticated("The token is signed with a key that the identity provider does not list.")
        return key, PUBLIC_ALGORITHMS

    def _remember(self, authorization: str, verified: Credentials) -> None:
        if authorization not in self._verified:
            self._verified[authorization] = verified
            self._verified_bytes += len(authorization)
        while self._verified_bytes > REMEMBERED_BYTES:
            oldest, _ = self._verified.popitem(last=False)
            self._verified_bytes -= len(oldest)

    def _forget(self) -> None:
        self._verified.clear()
        self._verified_bytes = 0
