"""A loopback stand-in for OpenAI's and Anthropic's batch APIs, written from their documented protocols.

It answers each request of a batch as `ScriptedServer` would have answered it directly.
"""

import email
import json
import re
from urllib.parse import parse_qs, urlsplit

from scripted_server import DROP, Handler, Raw, ScriptedServer, error

EXPIRED = object()
_ERROR_TYPES = {400: "invalid_request_error", 402: "billing_error", 404: "not_found_error", 529: "overloaded_error"}
_PAGE = 2  # Small, so that a search has to turn pages.


def _lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


class _BatchHandler(Handler):
    def _serve(self):
        path = urlsplit(self.path).path
        if path in ("/v1/chat/completions", "/v1/messages"):
            super().do_POST()
            return
        content = self.rfile.read(int(self.headers["content-length"] or 0))
        self.server.batch_headers.append(str(self.headers))
        step = f"{self.command} {path}"
        answer = self.server.at_step(f"before {step}")
        if answer is None:
            answer = self.server.route(step, parse_qs(urlsplit(self.path).query), self.headers, content)
            answer = self.server.at_step(f"after {step}") or answer
        if answer is DROP:
            self.close_connection = True
        else:
            self.send(answer)

    do_GET = do_POST = _serve


class BatchServer(ScriptedServer):
    """`bodies` holds every request that ran, and so was paid for. A batch runs when it is started.

    `at_step` is called before and after each call is handled, and may give `Raw` or `DROP` in place of the answer.
    `fault` may also give `EXPIRED`.
    """

    def __init__(self):
        super().__init__(_BatchHandler)
        self.at_step = lambda step: None
        self.files, self.batches, self.batch_headers = {}, {}, []
        self.queue_limit = 10**9
        self.is_cancelled = False

    def _run(self, body, path):
        answer = self.fault(body)
        if answer is None or (answer is not EXPIRED and answer.status == 200):
            self.bodies.append(body)
        return answer or self.usual_answer(body, path)

    def _new_file(self, content):
        name = f"file-{len(self.files)}"
        self.files[name] = content
        return name

    def _upload(self, headers, content):
        form = email.message_from_bytes(f"Content-Type: {headers['content-type']}\r\n\r\n".encode() + content)
        parts = {part.get_param("name", header="content-disposition"): part for part in form.get_payload()}
        assert parts["purpose"].get_payload() == "batch"
        assert parts["file"].get_filename().endswith(".jsonl")
        return Raw({"id": self._new_file(parts["file"].get_payload(decode=True).decode()), "object": "file"})

    def _add(self, running, ended, size):
        name = f"batch_{len(self.batches)}"
        self.batches[name] = {"shown": {"id": name, **running}, "ended": ended, "size": size}
        return Raw(self.batches[name]["shown"])

    def _start_openai(self, asked):
        assert (asked["endpoint"], asked["completion_window"]) == ("/v1/chat/completions", "24h")
        rows = [json.loads(line) for line in self.files[asked["input_file_id"]].split("\n") if line]
        assert len({row["custom_id"] for row in rows}) == len(rows)
        running = {"object": "batch", "status": "validating", **asked}
        if len(rows) > self.queue_limit:
            errors = {"data": [{"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}]}
            return self._add(running, {"status": "failed", "errors": errors}, len(rows))
        outputs, errors, status = [], [], "completed"
        for row in reversed(rows):
            assert (row["method"], row["url"]) == ("POST", asked["endpoint"])
            answer = self._run(row["body"], row["url"])
            if answer is EXPIRED:
                status = "cancelled" if self.is_cancelled else "expired"
                errors.append({"custom_id": row["custom_id"], "response": None, "error": {"code": f"batch_{status}"}})
                continue
            response = {"status_code": answer.status, "body": answer.body}
            result = {"custom_id": row["custom_id"], "response": response, "error": None}
            (outputs if answer.status == 200 else errors).append(result)
        ended = {"status": status}
        for field, results in (("output_file_id", outputs), ("error_file_id", errors)):
            ended[field] = self._new_file(_lines(results)) if results else None
        return self._add(running, ended, len(rows))

    def _anthropic_result(self, params):
        answer = self._run(params, "/v1/messages")
        if answer is EXPIRED:
            return {"type": "canceled" if self.is_cancelled else "expired"}
        if answer.status == 200:
            return {"type": "succeeded", "message": answer.body}
        inner = answer.body["error"] | {"type": _ERROR_TYPES.get(answer.status, "api_error")}
        return {"type": "errored", "error": {"type": "error", "error": inner}}

    def start_anthropic(self, requests):
        names = [request["custom_id"] for request in requests]
        assert len(set(names)) == len(names)
        assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)
        results = [{"custom_id": row["custom_id"], "result": self._anthropic_result(row["params"])} for row in requests]
        none = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        kinds = [row["result"]["type"] for row in results]
        ended = {
            "processing_status": "ended",
            "request_counts": {kind: kinds.count(kind) for kind in none},
            "results_url": f"{self.url}/files/{self._new_file(_lines(reversed(results)))}/content",
            "cancel_initiated_at": "2026-01-01T00:00:00Z" if self.is_cancelled else None,
        }
        running = {"processing_status": "in_progress", "request_counts": none | {"processing": len(requests)}}
        return self._add(running, ended, len(requests))

    def _list(self, query):
        newest_first = list(self.batches)[::-1]
        after = query.get("after", query.get("after_id"))
        rest = newest_first[newest_first.index(after[0]) + 1 :] if after else newest_first
        page = rest[: min(int(query["limit"][0]), _PAGE)]
        data = [self.batches[name]["shown"] for name in page]
        return Raw({"data": data, "has_more": len(rest) > len(page), "last_id": page[-1] if page else None})

    def _retrieve(self, name):
        """A batch is still running when it is first looked at."""
        if name not in self.batches:
            return error(404, "no such batch")
        batch = self.batches[name]
        shown, batch["shown"] = batch["shown"], batch["shown"] | batch["ended"]
        return Raw(shown)

    def route(self, step, query, headers, content):
        match step.replace("/messages/batches", "/batches").replace(" /v1/", "/").split("/"):
            case ["POST", "files"]:
                return self._upload(headers, content)
            case ["GET", "files", name, "content"]:
                return Raw(self.files[name])
            case ["POST", "batches"] if "messages" in step:
                return self.start_anthropic(json.loads(content)["requests"])
            case ["POST", "batches"]:
                return self._start_openai(json.loads(content))
            case ["GET", "batches"]:
                return self._list(query)
            case ["GET", "batches", name]:
                return self._retrieve(name)
        return error(404, "no such route")
