"""The read-only HTTP server: /metrics, /healthz and /readyz."""

import socket
import threading
from collections.abc import Iterable
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from streams.service import metrics
from streams.service.errors import ServiceError
from streams.service.health import Health


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve(host: str, port: int, health: Health) -> ThreadingWSGIServer:
    """Start serving on a thread of its own."""
    scrape = make_wsgi_app(metrics.REGISTRY)
    probes = {"/healthz": health.stalled, "/readyz": health.not_ready}

    def application(request: dict[str, Any], respond: Any) -> Iterable[bytes]:
        path = request["PATH_INFO"]
        if request["REQUEST_METHOD"] != "GET":
            status, text = "405 Method Not Allowed", "Only GET is served"
        elif path == "/metrics":
            return scrape(request, respond)
        elif path in probes:
            trouble = probes[path]()
            status, text = ("503 Service Unavailable", trouble) if trouble else ("200 OK", "ok")
        else:
            status, text = "404 Not Found", "Try /metrics, /healthz or /readyz"
        respond(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]

    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, request: Any, client_address: Any) -> None:
            pass  # a client that hung up or went quiet

    try:
        server = Server((host, port), _QuietHandler)
    except OSError as error:
        raise ServiceError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Change --http-port or --http-host."
        ) from None
    server.set_app(application)
    threading.Thread(target=server.serve_forever, name="http", daemon=True).start()
    return server
