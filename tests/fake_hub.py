"""A loopback stand-in for the Hub's upload routes, and a way to run a command against it."""

import base64
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        base, answer = f"http://127.0.0.1:{self.server.server_port}", {}
        if self.path == "/api/repos/create":
            answer = {"url": f"{base}/datasets/someone/repo"}
        elif "/preupload/" in self.path:
            files = json.loads(body)["files"]
            answer = {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]}
        elif "/commit/" in self.path:
            rows = [row["value"] for row in map(json.loads, body.splitlines()) if row["key"] == "file"]
            self.server.files |= {row["path"]: base64.b64decode(row["content"]) for row in rows}
            answer = {"commitUrl": f"{base}/datasets/someone/repo/commit/{'0' * 40}", "commitOid": "0" * 40}
            if "create_pr" in self.path:
                answer["pullRequestUrl"] = f"{base}/datasets/someone/repo/discussions/7"
        content = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("content-length", len(content))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def run_against_hub(package, *arguments):
    """In a process of its own, since the client reads HF_ENDPOINT on import. Returns it and the uploaded files."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as hub:
        hub.files = {}
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_TOKEN": "hf_test",
            "HF_HUB_DISABLE_XET": "1",
        }
        program = [sys.executable, "-c", f"import sys, {package}.cli as c; sys.exit(c.main())", *map(str, arguments)]
        process = subprocess.run(program, env=os.environ | environment, capture_output=True, text=True, timeout=120)
        hub.shutdown()
    return process, hub.files
