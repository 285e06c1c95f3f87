"""Serving the editor to this user's browser, and to nobody else."""

import logging
import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

import waitress
from flask import Request, Response

from ..compute.threads import using_threads
from ..errors import InputError
from .routes import make_app
from .session import Session

HOST = "127.0.0.1"
THREADS = 8
MOST_BYTES = 32 << 20  # in a request
IN_MEMORY = 1 << 30  # bytes; waitress would put larger bodies in temporary files
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server:
    """It listens from the start, at `address`, and answers during `run`. Port 0 is any free one."""

    def __init__(self, session: Session, port: int = 0) -> None:
        self._session = session
        self._app = make_app(session)
        self._root = f"/{secrets.token_urlsafe(24)}"
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # that a request waits is no news to users
        try:
            self._server = waitress.create_server(
                self._answer,
                host=HOST,
                port=port,
                threads=THREADS,
                max_request_body_size=MOST_BYTES,
                inbuf_overflow=IN_MEMORY,
                outbuf_overflow=IN_MEMORY,
            )
        except OSError as error:
            raise InputError(f"cannot listen on port {port} ({error.strerror}): choose another --port") from error
        port = self._server.effective_port
        self._hosts = [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]
        self.address = f"http://{HOST}:{port}{self._root}/"

    def run(self) -> None:
        """Until Ctrl-C."""
        self._server.run()

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if self._admits(Request(environ)):
            inner = environ | {"SCRIPT_NAME": self._root, "PATH_INFO": environ["PATH_INFO"].removeprefix(self._root)}
            with using_threads(self._session.threads):
                response = Response.from_app(self._app, inner, buffered=True)
        else:
            response = Response("Open the whole address that audiosep edit printed.\n", 403, mimetype="text/plain")
        response.headers.update(HEADERS)
        return response(environ, start_response)

    def _admits(self, request: Request) -> bool:
        """The token keeps out other users. Host and Origin keep out other sites, also if they have learned it."""
        host = request.headers.get("Host")
        root = "/".join(request.path.split("/")[:2])
        has_token = secrets.compare_digest(root.encode(), self._root.encode())
        return has_token and host in self._hosts and request.origin in (None, f"http://{host}")
