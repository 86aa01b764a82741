"""A loopback stand-in for the Hub's upload and download routes, and a way to run a command against it."""

import base64
import json
import os
import subprocess
import sys
import tempfile
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote, urlsplit


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        base = f"http://127.0.0.1:{self.server.server_port}"
        answer = {}
        if self.path == "/api/repos/create":
            settings = json.loads(body)
            if self.server.hub.private is None:  # One that exists keeps its visibility.
                self.server.hub.private = bool(settings.get("private") or settings.get("visibility") == "private")
            answer = {"url": f"{base}/datasets/someone/repo"}
        elif "/preupload/" in self.path:
            files = json.loads(body)["files"]
            answer = {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]}
        elif "/commit/" in self.path:
            rows = [row["value"] for row in map(json.loads, body.splitlines()) if row["key"] == "file"]
            self.server.hub.files |= {row["path"]: base64.b64decode(row["content"]) for row in rows}
            answer = {"commitUrl": f"{base}/datasets/someone/repo/commit/{'0' * 40}", "commitOid": "0" * 40}
            if "create_pr" in self.path:
                answer["pullRequestUrl"] = f"{base}/datasets/someone/repo/discussions/7"
        self._send(json.dumps(answer).encode())

    def do_GET(self):
        files, path = self.server.hub.files, unquote(urlsplit(self.path).path)
        if "/resolve/" in path:
            self._send(files[path.split("/", 6)[-1]])
        elif "/tree/" in path:
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": sha1(data).hexdigest()}
                for name, data in files.items()
            ]
            self._send(json.dumps(tree).encode())
        else:
            listing = {"id": "someone/repo", "sha": "0" * 40, "siblings": [{"rfilename": name} for name in files]}
            self._send(json.dumps(listing | {"private": self.server.hub.private}).encode())

    do_HEAD = do_GET

    def _send(self, content):
        self.send_response(200)
        for header in (
            ("content-length", len(content)),
            ("etag", sha1(content).hexdigest()),
            ("x-repo-commit", "0" * 40),
        ):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    def log_message(self, *_):
        pass


class FakeHub:
    """One repository, someone/repo."""

    def __init__(self, files=()):
        self.files = dict(files)
        self.private = None

    def run(self, package, *arguments):
        """Runs a package's command in a process of its own, since the client reads HF_ENDPOINT on import."""
        program = [sys.executable, "-c", f"import sys, {package}.cli as c; sys.exit(c.main())", *map(str, arguments)]
        with HTTPServer(("127.0.0.1", 0), _Handler) as server, tempfile.TemporaryDirectory() as home:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            environment = os.environ | {
                "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
                "HF_HOME": home,
                "HF_TOKEN": "hf_test",
                "HF_HUB_DISABLE_XET": "1",
            }
            process = subprocess.run(program, env=environment, capture_output=True, text=True, timeout=120)
            server.shutdown()
        return process


def run_against_hub(package, *arguments, files=()):
    """Returns the finished process, and the files that the Hub then holds."""
    hub = FakeHub(files)
    return hub.run(package, *arguments), hub.files
