#!/usr/bin/env python3
"""A stand-in for the datasets-server, on loopback. It prints its URL, serves the current folder,
logs each request to requests.log, and ends with its standard input.

/size is the file size.json. The rows of a dataset are the lines of DATASET.jsonl, or else 1,000
texts such as "wiki train 7". A config that is named after a vice below has that vice. With
server.pem and server.key it speaks HTTPS."""

import email.utils
import functools
import gzip
import json
import ssl
import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

ROWS_MAX = 100
asked: Counter[tuple[str, int]] = Counter()
last_page_is_served = threading.Event()


@dataclass
class Reply:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)


def refusal(status: int, message: str, **headers: str) -> Reply:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(status, json.dumps({"error": message}).encode(), named)


@functools.cache
def rows_of(dataset: str, config: str, split: str) -> list[bytes]:
    path = Path(Path(dataset).name + ".jsonl")
    if path.exists():
        return path.read_bytes().splitlines()
    cells = ({"text": f"{config} {split} {row}", "hash": 2**64 - 1} for row in range(1000))
    return [json.dumps({**row, "meta": {"title": "T"}}).encode() for row in cells]


def page(query: dict[str, str], offset: int, length: int) -> Reply:
    config = query["config"]
    rows = rows_of(query["dataset"], "" if config.startswith("dump") else config, query["split"])
    is_cut = config == "truncated" or (config == "truncating" and length > 30)
    entries = [
        b'{"row_idx":%d,"row":%s,"truncated_cells":%s}'
        % ((number, b'{"text":"cut"}', b'["text"]') if is_cut else (number, row, b"[]"))
        for number, row in enumerate(rows[offset : offset + length], offset)
    ]
    partial = b"true" if config == "partial" else b"false"
    body = b'{"features":[],"rows":[%s],"num_rows_total":%d,"num_rows_per_page":100,"partial":%s}'
    revision = {"X-Revision": Path("revision").read_text()} if Path("revision").exists() else {}
    return Reply(200, body % (b",".join(entries), len(rows), partial), revision)


def answer(query: dict[str, str], authorization: str) -> Reply | None:
    """None drops the connection."""
    config, offset, length = query["config"], int(query["offset"]), int(query.get("length", 100))
    if length > ROWS_MAX:
        return refusal(422, "Parameter 'length' must not be greater than 100")
    asked[config, offset] += 1
    match config, asked[config, offset]:
        case "missing", _:
            return refusal(404, "Not found.\x1b[2J", X_Error_Code="ResponseNotFound")
        case "gated", _ if authorization != "Bearer hf_right":
            return refusal(401, f"Refused '{authorization}'")
        case ("broken", _) | ("busy", 1 | 2):
            return refusal(500, "The server is busier than usual", X_Error_Code="ResponseNotReady")
        case "big", _ if length > 30:
            return refusal(500, "Too big", X_Error_Code="TooBigContentError")
        case "limited", 1:
            return refusal(429, "too many requests", Retry_After="1")
        case "banned", _:
            return refusal(429, "too many requests", Retry_After="7200")
        case "banned-until", _:
            dates = [email.utils.formatdate(at, usegmt=True) for at in (1e9, 1e9 + 7200)]
            return refusal(429, "too many requests", Date=dates[0], Retry_After=dates[1])
        case "barred", 1:
            return refusal(429, "too many requests")
        case "shrinking", _ if offset == 0:
            return page(query, offset, 7)
        case "shrinking", _:
            return Reply(200, b'{"rows":[],"num_rows_total":7}', {"X-Revision": "smaller"})
        case "miscounting", _:
            body = page(query, offset, 7 if offset == 0 else 0).body
            return Reply(200, body.replace(b'total":1000', b'total":0'))
        case "dropping", 1:
            return None
        case "hanging", 1:
            threading.Event().wait()
        case "garbled", 1:
            return Reply(200, page(query, offset, length).body[:-9])
        case "misnumbered", 1:
            return page(query, offset + 1, length)
        case "short", _:
            return page(query, offset, min(length, 7))
        case "zipped", _:
            body = gzip.compress(page(query, offset, length).body)
            return Reply(200, body, {"Content-Encoding": "gzip"})
        case "late", _:
            last_page_is_served.wait()
            time.sleep(0.02)
        case "last", _:
            last_page_is_served.set()
    return page(query, offset, length)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url, authorization = urlsplit(self.path), self.headers.get("Authorization", "")
        with Path("requests.log").open("a") as log:
            log.write(f"{self.path} {authorization}\n")
        reply: Reply | None = refusal(404, "Not found.")
        if url.path == "/size":
            reply = Reply(200, Path("size.json").read_bytes())
        elif url.path == "/rows":
            reply = answer(dict(parse_qsl(url.query)), authorization)
        elif url.path == "/moved/rows":
            reply = Reply(307, b"", {"Location": f"http://localhost:{port}/rows?{url.query}"})
        if reply is None:
            self.close_connection = True
            return
        self.send_response_only(reply.status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(reply.body))}
        for name, value in {**usual, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request: object, client_address: object) -> None:
        """A client that gives up hangs up on its other requests."""
        if not isinstance(sys.exc_info()[1], (ConnectionError, ssl.SSLError)):
            sys.excepthook(*sys.exc_info())


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    port = server.server_port
    scheme = "https" if Path("server.pem").exists() else "http"
    if scheme == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("server.pem", "server.key")
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"{scheme}://127.0.0.1:{port}", flush=True)
    sys.stdin.read()
