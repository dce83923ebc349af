"""A reverse proxy on loopback, as clusters put before their REST gateway."""

import contextlib
import http.client
import ssl
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

# Sees each request first. A status that it returns is the answer; None passes the request on.
Guard = Callable[[BaseHTTPRequestHandler], int | None]


@contextlib.contextmanager
def proxy(gateway: str, guard: Guard, tls: tuple[Path, Path] | None = None) -> Iterator[str]:
    """Gives its URL. `tls` is a certificate and its key."""

    class Handler(BaseHTTPRequestHandler):
        def relay(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if status := guard(self):
                self.send_response(status)
                self.end_headers()
                return
            with contextlib.closing(http.client.HTTPConnection(urlsplit(gateway).netloc)) as link:
                try:
                    link.request(self.command, self.path, body or None, dict(self.headers))
                    reply = link.getresponse()
                except ConnectionError:
                    return
                self.send_response(reply.status)
                for name in filter(reply.getheader, ("Content-Type", "Location")):
                    self.send_header(name, reply.getheader(name))
                content = reply.read()
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_DELETE = relay

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
