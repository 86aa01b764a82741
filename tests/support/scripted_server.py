"""A loopback server that speaks the OpenAI and Anthropic chat protocols, with scripted replies and faults."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from scripted_models import follows_collection_date

DROP = object()
KEEP_ALIVE = object()


class Raw(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


def error(status, message, *headers):
    return Raw({"error": {"message": message}}, status, headers)


def chat(content, finish="stop", model="scripted", **message):
    return Raw({"model": model, "choices": [{"message": {"content": content, **message}, "finish_reason": finish}]})


def message(*blocks, stop="end_turn"):
    return Raw({"model": "scripted", "content": blocks, "stop_reason": stop, "usage": {"input_tokens": 1}})


def prompt_of(body):
    return body["messages"][-1]["content"]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _send_blanks(self):
        """As a gateway does while its provider hangs. It ends when the client hangs up, or after a minute."""
        self.close_connection = True
        self.send_response(200)
        self.send_header("content-length", 1_000_000)
        self.end_headers()
        for _ in range(600):
            self.wfile.write(b" ")
            time.sleep(0.1)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        self.server.headers = self.headers
        self.server.paths.append(self.path)
        self.server.authorization = self.headers["authorization"] or self.headers["x-api-key"]
        answer = self.server.fault(body)
        if answer is DROP:
            self.close_connection = True
            return
        if answer is KEEP_ALIVE:
            self._send_blanks()
            return
        self.send(answer or self.server.usual_answer(body, self.path))

    def send(self, answer):
        content = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        for header in (("content-length", len(content)), ("content-type", "application/json"), *answer.headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class ScriptedServer(ThreadingHTTPServer):
    """`model` maps a prompt to its reply. `fault` sees each body first, and may give `Raw`, `DROP` or `KEEP_ALIVE`."""

    request_queue_size = 256

    def __init__(self, handler=Handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.model = follows_collection_date
        self.fault = lambda body: None
        self.bodies = []
        self.paths = []

    def usual_answer(self, body, path):
        text = self.model(prompt_of(body))
        return message({"type": "text", "text": text}) if path == "/v1/messages" else chat(text)

    def handle_error(self, *_):
        pass  # Clients that time out or are killed hang up.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
