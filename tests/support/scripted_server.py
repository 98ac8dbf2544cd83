"""An OpenAI-compatible server on loopback that answers as a test tells it to.

with ScriptedServer(answer=lambda text, statement: "mind" in text) as server:
    server.queue("429", "refusal")  # the next two requests; then it behaves
    endpoint = Endpoint(server.settings(), 100_000)  # for a subprocess: env=server.environment()
"""

import json
import re
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fest_engine.settings import Settings

MODEL = "scripted"
KEY = "sk-test-0123456789abcdef"
SAMPLE = re.compile(r"<sample>\n(.*?)\n</sample>", re.DOTALL)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    kind: str = "other"
    """decisions, judge_many, judge_one, propose, summarise or other."""
    prompt: str = ""
    samples: list = field(default_factory=list)
    """For a proposal: the sample to contrast with, then the one to describe."""
    statements: list = field(default_factory=list)
    images: list = field(default_factory=list)

    @property
    def text(self):
        return self.samples[-1] if self.samples else ""

    @property
    def cap(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens")


@dataclass
class Response:
    body: object = None
    """None drops the connection."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


def error(status, message, code=None, retry_after="0"):
    return Response({"error": {"message": message, "code": code}}, status, {"Retry-After": retry_after})


def chat(content, finish_reason="stop", refusal=None, **extra):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    return Response({"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}], **extra})


FAULTS = {
    "429": error(429, "Rate limit reached", "rate_limit_exceeded"),
    "500": error(500, "The server had an error"),
    "timeout": Response(delay=60),
    "dropped": Response(),
    "bad key": error(401, f"Incorrect API key provided: {KEY}", "invalid_api_key"),
    "no quota": error(429, "You exceeded your current quota", "insufficient_quota"),
    "unknown model": error(404, "The model does not exist", "model_not_found"),
    "too long": error(400, "This model's maximum context length is 4096 tokens", "context_length_exceeded"),
    "error with 200": Response({"error": {"code": 502, "message": "Provider returned error"}}),
    "not json": Response("<html>Bad gateway</html>"),
    "truncated": chat("No", "length"),
    "filtered": chat("no", "content_filter"),
    "refusal": chat(None, refusal="I can't help with that."),
    "empty": chat(""),
    "malformed": chat("Nothing comes to mind."),
}


def last_word_occurs(text, statement):
    return statement.rstrip(".").split()[-1].lower() in text.lower()


def words_that_differ(subject, other):
    known = set(re.findall(r"\w+", other.lower()))
    return [f"It mentions {word}." for word in dict.fromkeys(re.findall(r"\w+", subject.lower())) if word not in known]


def read_request(path, headers, body):
    request = Request(path, headers, body)
    content = (body.get("messages") or body["input"])[-1] if not isinstance(body.get("input"), str) else None
    content = content["content"] if content else body["input"]
    parts = [{"text": content}] if isinstance(content, str) else content
    request.prompt = "".join(part.get("text", "") for part in parts)
    request.images = [part["image_url"] for part in parts if "image_url" in part]
    request.samples = SAMPLE.findall(request.prompt)
    ask = request.prompt.rpartition("</sample>")[2]
    if "questions" in body:
        request.kind, request.samples = "decisions", [request.prompt]
        request.statements = [question["instructions"] for question in body["questions"]]
    elif "Is each statement true" in ask:
        request.kind, request.statements = "judge_many", re.findall(r"^\d+\. (.*)$", ask, re.MULTILINE)
    elif alone := re.search(r': "(.*)" Answer yes or no\.$', ask):
        request.kind, request.statements = "judge_one", [alone[1]]
    elif "true of sample A" in ask:
        request.kind = "propose"
    elif "usual term for the trait" in ask:
        request.kind = "summarise"
    return request


class ScriptedServer:
    """
    answer(text, statement) gives a bool or a probability; None refuses.
    propose(subject, other) gives statements that are true of the first text and not of the second.
    script(request) may give a Response, a fault's name or None (behave), and sees every request with no queued fault.
    """

    def __init__(self, answer=last_word_occurs, propose=words_that_differ, script=lambda request: None, latency=0.0):
        self.answer, self.propose, self.script, self.latency = answer, propose, script, latency
        self.requests = []
        self.tokens = 0
        """What a provider would have billed."""
        self.in_flight = self.most_in_flight = 0
        self._faults = deque()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.scripted = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()

    def settings(self, **changes):
        return Settings(**{"llm_model": MODEL, "base_url": self.url, "api_key": KEY, **changes})

    def environment(self):
        return {"FEST_LLM_MODEL": MODEL, "OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY}

    def queue(self, *faults):
        """Each is a name in FAULTS, a Response, or None for a request that goes well."""
        self._faults.extend(faults)

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            fault = self._faults.popleft() if self._faults else None
        try:
            fault = fault or self.script(request)
            response = FAULTS[fault] if isinstance(fault, str) else fault or self.behave(request)
            body = self._billed(request, response)
            time.sleep(self.latency)
            self._closed.wait(response.delay)
            return Response(body, response.status, response.headers)
        finally:
            with self._lock:
                self.in_flight -= 1

    def behave(self, request):
        answers = [self.answer(request.text, statement) for statement in request.statements]
        if request.kind == "decisions":
            decided = [{"type": "refusal"} if p is None else {"type": "predicate", "probability": +p} for p in answers]
            names = [question["name"] for question in request.body["questions"]]
            return Response({"answers": [{"name": name, **one} for name, one in zip(names, decided, strict=True)]})
        if None in answers:
            return FAULTS["refusal"]
        if request.kind == "judge_one":
            return chat("Yes." if answers[0] > 0.5 else "No.")
        if request.kind == "judge_many":
            quote = request.text.partition("\n")[0][:30]
            lines = [f'yes "{quote}"' if answer > 0.5 else "no" for answer in answers]
        elif request.kind == "propose":
            lines = self.propose(request.text, request.samples[0])
        else:
            return chat(request.text.partition("\n")[0] if request.kind == "summarise" else "Hello.")
        return chat("\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1)))

    def _billed(self, request, response):
        body = response.body
        if response.status != 200 or isinstance(body, str):
            return body
        read = len(request.prompt + "".join(request.statements)) // 4 + 20
        if request.kind == "decisions":
            usage = {"input_tokens": read, "output_tokens": 0, "total_tokens": read}
        else:
            written = min(len(json.dumps(body)) // 40, request.cap) if body else request.cap
            usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        body = body and {"usage": usage, **body}
        with self._lock:
            self.tokens += ((body or {}).get("usage") or usage)["total_tokens"]
        return body


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        # A client that is killed leaves half a request.
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.scripted.respond(read_request(self.path, headers, body))
        if response.body is None:
            self.close_connection = True
            return
        payload = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in {"Content-Type": "application/json", **response.headers}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_):
        pass
