"""The hub's real client, against a local server."""

import os
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from wayside.core.errors import InputError
from wayside.models import hub


def get_download_error(port, cache_directory):
    environment = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HUB_CACHE": str(cache_directory), "NO_PROXY": "*"}
    program = "from wayside.models.hub import model_folder; model_folder('some/model', 'give that directory')"
    environment |= {"HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}
    result = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | environment, capture_output=True, text=True
    )
    return result.stderr.splitlines()[-1]


def test_refused_connection_is_named(tmp_path):
    with socket.socket() as bound:  # It does not listen.
        bound.bind(("127.0.0.1", 0))
        assert "refused" in get_download_error(bound.getsockname()[1], tmp_path)


def test_http_status_is_named(tmp_path):
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Proxy) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        message = get_download_error(server.server_port, tmp_path)
        server.shutdown()
    assert "403 Forbidden" in message


def test_full_disk_is_named(monkeypatch):
    def fail_download(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(hub, "snapshot_download", fail_download)
    with pytest.raises(InputError, match="No space left on device"):
        hub.model_folder("some/model", "give that directory")
