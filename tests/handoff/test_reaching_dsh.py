"""The web client against a stand-in for `dsh web` on loopback, and ACP against a stand-in program."""

import contextlib
import json
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dsh_tui.dsh.web import Unreachable, Web


class BehindAProxy(BaseHTTPRequestHandler):
    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.reply(303, **{"Set-Cookie": "dsh-auth=1; Path=/tools/dsh/"})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.startswith("/tools/dsh/api/"):
            self.reply(404)
        elif self.headers["Cookie"] != "dsh-auth=1":
            self.reply(401)
        else:
            self.reply(200, json.dumps({"result": {"ok": True, "value": self.path}}).encode())

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(tls=None):
    with HTTPServer(("127.0.0.1", 0), BehindAProxy) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/tools/dsh/"
        finally:
            server.shutdown()


def test_calls_keep_the_path_of_a_public_url_and_a_missing_token_is_named():
    with serving() as url:
        assert Web(f"{url}?token=x").call("session/list", {}) == "/tools/dsh/api/session/list"
        with pytest.raises(Unreachable, match="has no token"):
            Web(url).call("session/list", {})


def test_a_self_signed_certificate_is_explained_and_the_advice_works(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=dsh -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(tls) as url:
        with pytest.raises(Unreachable, match=r"self.signed.*SSL_CERT_FILE"):
            Web(f"{url}?token=x").call("session/list", {})
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert Web(f"{url}?token=x").call("session/list", {})


STAND_IN = """import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "session/prompt":
        open("HANDOFF.md", "w").write("Half of it")
    result = {"protocolVersion": 1, "stopReason": sys.argv[1]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@pytest.mark.parametrize(("reason", "status", "says"), [("end_turn", 0, "Wrote"), ("max_tokens", 1, "token limit")])
def test_a_turn_over_acp_succeeds_only_if_it_came_to_its_end(home, tmp_path, reason, status, says):
    home.session("s", cwd=str(tmp_path))
    (tmp_path / "agent.py").write_text(STAND_IN)
    home.config.write_text(f'[dsh]\nprogram = "{sys.executable} {tmp_path / "agent.py"} {reason}"')
    actual, out, err = home.run("handoff", "s", "--agent")
    assert (actual, says in out + err) == (status, True), err
