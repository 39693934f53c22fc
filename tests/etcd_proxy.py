"""Stands between tutti and a test's etcd, and lets the test tamper with each request."""

import http.client
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Request:
    method: str  # such as kv/txn
    body: bytes

    def forward(self, port: int) -> Reply:
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("POST", f"/v3/{self.method}", self.body)
        response = connection.getresponse()
        reply = Reply(response.status, response.read())
        connection.close()
        return reply


def proxy(stack: ExitStack, answer: Callable[[Request], Reply | None]) -> str:
    """Returns its address as a store. Where `answer` gives no reply, the connection is closed."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            with suppress(ConnectionError):
                reply = answer(Request(self.path.removeprefix("/v3/"), body))
                if reply:
                    self.send_response_only(reply.status)
                    for name, value in reply.headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(reply.body)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
    stack.callback(server.server_close)
    stack.callback(server.shutdown)
    return f"etcd://127.0.0.1:{server.server_port}"
