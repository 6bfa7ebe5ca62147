"""Serves the web inbox's files under a policy that lets a page run only our own scripts."""

from collections.abc import Sequence
from pathlib import Path

from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

FOLDER = Path(__file__).parent / "web/inbox"


class WebInbox(StaticFiles):
    def __init__(self, allowed_origins: Sequence[str], folder: Path = FOLDER) -> None:
        super().__init__(directory=folder, html=True)
        # A host application may frame the page. `*` is safe for an API with tokens, but not for buttons.
        framers = " ".join(["'self'", *(origin for origin in allowed_origins if origin != "*")])
        self.headers = {
            "content-security-policy": (
                "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
                f"require-trusted-types-for 'script'; frame-ancestors {framers}"
            ),
            "x-content-type-options": "nosniff",
            "referrer-policy": "no-referrer",
            # File names carry no hash, so a browser must ask again, or it mixes two releases' modules.
            "cache-control": "no-cache",
        }

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(self.headers)
        return response
