"""Serves the pages and their engines on loopback."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).parent
# The browser refuses whatever an engine would fetch from another host.
POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"


class Handler(SimpleHTTPRequestHandler):
    """Under /before/ are the same pages, with the older release of three.js."""

    def translate_path(self, path: str) -> str:
        if path.startswith("/before/"):
            path = path.removeprefix("/before").replace("/three/", "/three-before/", 1)
        self.directory = str(HERE if path.startswith("/node_modules/") else HERE / "pages")
        return super().translate_path(path)

    def end_headers(self) -> None:
        self.send_header("Content-Security-Policy", POLICY)
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving() -> Iterator[str]:
    """Gives the URL that the pages are under."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
