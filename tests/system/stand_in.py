"""A base for stand-in HTTP servers.

Subclass StandIn, write `handle`, and use it as a context manager:

    with Echo() as server:
        server.inject(Fault(status=429, retry_after=1), path="/_bulk")
        millrace.run(..., env=CLEAN_ENV)
        assert [request.path for request in server.requests] == [...]

An exception in `handle`, such as a failed assertion, is raised again when the block ends.
"""

import contextlib
import gzip
import json
import os
import socket
import ssl
import subprocess
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

# For a run's `env`: no proxy, and nothing of this machine's cloud accounts or metadata service.
CLEAN_ENV = {
    **{
        name: ""
        for name in os.environ
        if name.lower().endswith("_proxy") or name.startswith("AWS_")
    },
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_SERVICE_ENDPOINT": "none:",
    "AWS_ENDPOINT_URL_STS": "none:",
}


@dataclass
class Request:
    method: str
    target: str  # The path and query, as sent.
    headers: Message
    raw_body: bytes  # As sent; `body` is after any gunzip.
    body: bytes
    client_port: int  # Tells connections apart.
    client_certificate: dict | None

    @property
    def path(self):
        """Still percent-encoded."""
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int = 200
    body: object = b""  # Bytes and text go as they are, anything else as JSON.
    headers: dict = field(default_factory=dict)


@dataclass
class Fault:
    """What happens to a request, in this order. With only a delay, it is then answered as usual.

    When a reused connection is dropped, the client at once sends the request again by itself.
    """

    delay: float = 0  # Seconds; it ends when the server stops.
    applied: bool = False  # The request takes effect, although its reply is lost or replaced.
    drop: bool = False  # The connection closes without a reply.
    truncate: bool = False  # The connection closes halfway through the usual reply.
    status: int | None = None
    body: object = b""
    retry_after: int | str | None = None


class StandIn:
    def __init__(self, tls=None):
        """`tls` is an SSL context, such as Certificates.server_context gives."""
        self.requests = []
        self.lock = threading.RLock()  # Held around `handle` and `fault_for`.
        self._faults = []
        self._errors = []
        self._stopping = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self._server.tls = tls
        self.port = self._server.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def handle(self, request):
        """Returns a Reply."""
        raise NotImplementedError

    def inject(self, *faults, path=""):
        """Gives one fault each (None: no fault) to the next requests whose path holds `path`."""
        with self.lock:
            self._faults += [(path, fault) for fault in faults]

    def fault_for(self, request):
        """The Fault that a request meets, or None. Assign a function here to decide otherwise."""
        for position, (path, _) in enumerate(self._faults):
            if path in request.path:
                return self._faults.pop(position)[1]
        return None

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def _answer(self, request):
        """The reply, or None for none, and whether to cut it short."""
        with self.lock:
            self.requests.append(request)
            fault = self.fault_for(request) or Fault()
        if fault.delay and self._stopping.wait(fault.delay):
            return None, False
        reply = None
        if fault.applied or not (fault.drop or fault.status):
            with self.lock:
                reply = self.handle(request)
        if fault.status:
            headers = {} if fault.retry_after is None else {"Retry-After": str(fault.retry_after)}
            reply = Reply(fault.status, fault.body, headers)
        return None if fault.drop else reply, fault.truncate


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def finish_request(self, connection, address):
        # A client may hang up, or refuse the handshake, at any point.
        with contextlib.suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if not self.tls:
                return super().finish_request(connection, address)
            with self.tls.wrap_socket(connection.dup(), server_side=True) as secured:
                return super().finish_request(secured, address)
        # Closing with input unread would reset the connection, and lose a TLS alert.
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(65536):
                pass


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def serve(self):
        length = int(self.headers.get("Content-Length", 0))
        raw = self.rfile.read(length)
        reply, truncate = self.answer(raw) if len(raw) == length else (None, False)
        if not reply or truncate:
            self.close_connection = True
        if reply:
            self.send(reply, truncate)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_PATCH = serve

    def answer(self, raw):
        stand_in = self.server.stand_in
        try:
            assert "Expect" not in self.headers and "Transfer-Encoding" not in self.headers
            body = gzip.decompress(raw) if self.headers["Content-Encoding"] == "gzip" else raw
            peer = self.connection.getpeercert() if self.server.tls else None
            port = self.client_address[1]
            request = Request(self.command, self.path, self.headers, raw, body, port, peer)
            return stand_in._answer(request)
        except Exception as error:
            stand_in._errors.append(error)
            # A status that stops a run, where another would have it try again for minutes.
            return Reply(405, f"the stand-in failed: {error!r}"), False

    def send(self, reply, truncate):
        body, headers = reply.body, dict(reply.headers)
        if not isinstance(body, bytes | str):
            body = json.dumps(body, separators=(",", ":"))
            headers.setdefault("Content-Type", "application/json")
        body = body.encode() if isinstance(body, str) else body
        if body and "gzip" in self.headers.get("Accept-Encoding", ""):
            body = gzip.compress(body, 1)
            headers["Content-Encoding"] = "gzip"
        self.send_response(reply.status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if truncate else body)


class Certificates:
    """A private authority, ca.pem, that signs server.pem and client.pem. Keys are in *.key."""

    def __init__(self, folder):
        self.folder = folder
        self.ca = str(folder / "ca.pem")
        self._issue("ca")
        signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:false"]
        self._issue("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
        self._issue("client", *signed)

    def openssl(self, *args):
        subprocess.run(["openssl", *args], cwd=self.folder, check=True, capture_output=True)

    def _issue(self, name, *args):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        self.openssl("req", "-x509", "-subj", f"/CN={name}", *key, *files, *args)

    def server_context(self, require_client=False):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "server.pem", self.folder / "server.key")
        if require_client:
            context.load_verify_locations(self.ca)
            context.verify_mode = ssl.CERT_REQUIRED
        return context
