"""The API of a running `dsh web`, at a URL that the user gave us. Its token appears in no message."""

import http.client
import ssl
import urllib.error
import urllib.request
import uuid
from typing import Any
from urllib.parse import urlsplit

from dsh_tui.dsh import codec
from dsh_tui.dsh.codec import Json
from dsh_tui.errors import DshFailure
from dsh_tui.messages import Message, msg

_TIMEOUT = 15


class Unreachable(DshFailure):
    pass


class NoSuchCall(DshFailure):
    pass


class _StayHere(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        """The cookie comes with the redirect itself, so none need be followed."""


class Web:
    def __init__(self, url: str) -> None:
        self._url = url.removeprefix("dsh web:").strip()
        try:
            parts = urlsplit(self._url)
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise Unreachable(msg("the URL for dsh web is not the one that it printed"))
        self.origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        self._base = self.origin + parts.path.rstrip("/").removesuffix("/connect")  # `--public-url` can have a path
        self._early = "token=" not in parts.query  # 0.1.0 has no sign-in, and spells calls otherwise
        self._signed_in = self._early
        no_proxy = urllib.request.ProxyHandler({})
        self._opener = urllib.request.build_opener(no_proxy, urllib.request.HTTPCookieProcessor(), _StayHere)

    def _open(self, request: urllib.request.Request | str) -> bytes:
        try:
            with self._opener.open(request, timeout=_TIMEOUT) as response:
                return bytes(response.read())
        except urllib.error.HTTPError as error:
            error.close()
            if error.code in (302, 303) and isinstance(request, str):
                return b""
            raise self._refused(error.code) from None
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise Unreachable(self._why_unreachable(error)) from None

    def _refused(self, status: int) -> DshFailure:
        if status == 404:
            return NoSuchCall(msg("dsh web at {origin} does not have this call", origin=self.origin))
        if status not in (401, 403):
            reason = msg("dsh web at {origin} answered {status}", origin=self.origin, status=status)
        elif self._early:
            reason = msg(
                "dsh web at {origin} answered {status}: the URL has no token; "
                "give all of the one that it printed, with its ?token=",
                origin=self.origin,
                status=status,
            )
        else:
            reason = msg(
                "dsh web at {origin} answered {status}: its token changes at each start, so paste the new URL",
                origin=self.origin,
                status=status,
            )
        return Unreachable(reason)

    def _why_unreachable(self, error: Exception) -> Message:
        reason = getattr(error, "reason", error)
        if isinstance(reason, ssl.SSLCertVerificationError):
            return msg(
                "the certificate of dsh web at {origin} is not trusted ({cause}); if it is "
                "your own, name its file in SSL_CERT_FILE, and use a host name that it was made for",
                origin=self.origin,
                cause=reason.verify_message,
            )
        cause = getattr(reason, "strerror", None) or type(error).__name__
        return msg("dsh web at {origin} cannot be reached ({cause})", origin=self.origin, cause=cause)

    def call(self, method: str, request: Json, request_id: str | None = None) -> Any:
        if not self._signed_in:
            self._open(self._url)
            self._signed_in = True
        name = method.replace("/", ".") if self._early else method
        payload = request if self._early else {"args": {"request": request}}
        body = {"type": "client-request", "rpcId": request_id or str(uuid.uuid4()), "method": name, "payload": payload}
        headers = {"Content-Type": "application/json"}
        answer = self._open(urllib.request.Request(f"{self._base}/api/{name}", codec.dump(body), headers))
        try:
            result = codec.load(answer)["result"]
            if result["ok"]:
                return result.get("value")
            raise DshFailure(msg("DSH refused: {reason}", reason=str(result["error"]["message"])))
        except ValueError, LookupError, TypeError:
            raise Unreachable(msg("what answers at {origin} is not dsh web", origin=self.origin)) from None

    def hide(self, session_id: str) -> None:
        self.call("workspace/archiveSession", {"sessionId": session_id})

    def unhide(self, session_id: str) -> None:
        """Raises `NoSuchCall` before 0.2.1."""
        self.call("workspace/unarchiveSession", {"sessionId": session_id})

    def create(self, cwd: str) -> str:
        workspace = self.call("workspace/create", {"path": cwd})["workspace"]["workspaceId"]
        return str(self.call("session/create", {"workspaceId": workspace})["sessionId"])

    def prompt(self, session_id: str, text: str) -> str:
        """Queue a prompt, and return the id under which it will appear in the log."""
        request_id = str(uuid.uuid4())
        request = {"sessionId": session_id, "mode": "queue", "content": [{"type": "text", "text": text}]}
        self.call("session/prompt", request if self._early else request | {"requestId": request_id}, request_id)
        return request_id

    def cancel(self, session_id: str) -> None:
        self.call("session/cancel", {"sessionId": session_id})
