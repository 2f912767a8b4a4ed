"""Who is answered: whoever knows this launch's secret, which is the first part of every address.

It is not a cookie, since a browser sends those to every port of this machine, and so to other users' servers.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
TILES = "https://tile.openstreetmap.org"  # Asked for only if the user wants a background map.
HEADERS = {
    "Content-Security-Policy": f"default-src 'self'; img-src 'self' data: {TILES}; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Keys:
    def __init__(self, port: int) -> None:
        self.port, self.secret, self.tickets = port, secrets.token_urlsafe(24), set[str]()

    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/{self.secret}/"

    def ticket(self) -> str:
        """An address that leads to the app once. Other users can read the command line that starts a browser."""
        self.tickets.add(ticket := secrets.token_urlsafe(24))
        return f"http://{LOOPBACK}:{self.port}/{ticket}"


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app, self._keys = app, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        answer = self._instead(scope) or self._app
        return await answer({**scope, "root_path": f"/{self._keys.secret}"}, receive, with_headers)

    def _instead(self, scope: Scope) -> Response | None:
        # Another site may point its own name at this machine, or have the browser send its requests here.
        headers, keys, (first, slash, _) = Headers(scope=scope), self._keys, scope["path"][1:].partition("/")
        host, origin = headers.get("host"), headers.get("origin")
        is_own = host in {f"{name}:{keys.port}" for name in (LOOPBACK, "localhost")} and origin in (
            None,
            f"http://{host}",
        )
        if is_own and secrets.compare_digest(first.encode(), keys.secret.encode()):
            return None if slash else RedirectResponse(keys.address())
        if is_own and first in keys.tickets:
            keys.tickets.remove(first)
            return RedirectResponse(keys.address())
        return PlainTextResponse("This address is not that of the wayside app that runs now. Start wayside again.", 403)
