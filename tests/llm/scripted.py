"""An OpenAI-style server on loopback whose answers a test writes, and the sheets that the tests show it."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from aiclean_dagster.pipeline import inspecting
from aiclean_dagster.pipeline.reading import reading
from tests.project import statement

PINYIN = ["JYRQ", "JYSJ", "ZCJE", "SRJE", "ZHYE", "DFHM", "ZY"]
NUMBERED = [f"字段{n}" for n in range(1, 8)]
FIELDS = ["trade_time:date", "trade_time:time", "amount:out", "amount:in", "balance", "counterparty_name", "summary"]
SWAPPED = [*FIELDS[:2], "amount:in", "amount:out", *FIELDS[4:]]
BANK = "Bank transactions"


def coded(header=PINYIN, *, without=(), **options):
    """The usual statement under headers that the score cannot read, less some columns."""
    title, account, _, *rows = statement(**options)
    return [title, account, *([c for n, c in enumerate(row) if n not in without] for row in [header, *rows])]


def inspected(project, rows, name="a.csv"):
    """The jobs of a file that is judged and not loaded, which is much quicker."""
    with TemporaryDirectory() as staging, reading(Path(staging), [project.write(name, rows)]) as started:
        return inspecting.inspect(project.home, "default", started.files(), Path(staging))


def judged(project, rows):
    [job] = inspected(project, rows)
    return job


def codes(job):
    return [finding.code for finding in job.findings]


class Raw(NamedTuple):
    """A whole HTTP response."""

    status: int
    body: object
    headers: tuple = ()


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content} | message,
    }
    usage = {"prompt_tokens": 700, "completion_tokens": 100, "total_tokens": 800}
    return Raw(200, {"id": "1", "object": "chat.completion", "model": "scripted", "choices": [choice], "usage": usage})


def section(prompt, name):
    """A numbered list of the prompt, as a dict from each item to its number."""
    found = re.search(rf"^{name}:\n((?:\d+ .*\n?)+)", prompt, re.MULTILINE)
    return {text: int(n) for n, text in re.findall(r"(\d+) (.*)", found[1])} if found else {}


def reads(template, headers=(), fields=(), **more):
    """A model that gives these fields to the columns with these headers, however the prompt numbers them."""

    def answer(prompt):
        offered = section(prompt, "Templates")
        line = next((line for line in offered if template and line.startswith(template)), "")
        numbers = {name: int(n) for n, name in re.findall(r"(\d+) (\w+)", line)}
        columns = {text.split('"')[1]: n for text, n in section(prompt, "Columns").items()}
        wanted = [(header, *f"{field}:value".split(":")[:2]) for header, field in zip(headers, fields, strict=True)]
        bound = [[columns[header], numbers[field], role] for header, field, role in wanted if field]
        return {"template": offered.get(line, 0), "columns": bound} | more

    return answer


class Server(ThreadingHTTPServer):
    """Answers with each of its scripts in turn, and with the last from then on."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self._lock = threading.Lock()
        self.embed = lambda text: [1.0, float(len(text))]
        self.says(reads(None))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def says(self, *scripts):
        """A script is a reply (a dict, a text or a Raw), or a function from the prompt to one."""
        self._scripts, self.chats, self.embeddings, self.received = list(scripts), [], [], []

    def answer(self, path, request):
        if path.endswith("/embeddings"):
            self.embeddings.append(request["input"])
            data = [
                {"object": "embedding", "index": n, "embedding": self.embed(text)}
                for n, text in enumerate(request["input"])
            ]
            return Raw(200, {"object": "list", "data": data, "usage": {"prompt_tokens": 9, "total_tokens": 9}})
        with self._lock:
            script = self._scripts[min(len(self.chats), len(self._scripts) - 1)]
            self.chats.append(request["messages"])
        reply = script(request["messages"][-1]["content"]) if callable(script) else script
        return reply if isinstance(reply, Raw) else completion(reply if isinstance(reply, str) else json.dumps(reply))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append((self.headers["Authorization"], request))
        status, body, headers = self.server.answer(self.path, request)
        data = json.dumps(body).encode()
        self.send_response(status)
        for header in (("Content-Type", "application/json"), ("Content-Length", len(data)), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
