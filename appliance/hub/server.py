"""Serving the hub: plain HTTP on loopback, and only TLS beyond it."""

import ipaddress
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from appliance.errors import UserError
from appliance.hub.app import create_app
from appliance.sync.transport.tls import hub_certificate

PLAIN_PORT = 8080
TLS_PORT = 8443
SHUTDOWN_S = 5


@dataclass(frozen=True)
class BoundServer:
    """A server that has its port, but is not yet serving."""

    server: uvicorn.Server
    listener: socket.socket
    url: str

    def run(self) -> None:
        """Serve until the server is stopped."""
        with self.listener:
            self.server.run([self.listener])


def needs_tls(host: str) -> bool:
    """True unless the host is a loopback address, which other machines cannot reach."""
    try:
        return not ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host != "localhost"


def listen(
    folder: Path,
    host: str,
    port: int | None,
    tls: bool = False,
    certificate: Path | None = None,
    key: Path | None = None,
) -> BoundServer:
    """Bind the hub's port, and return the server, ready to run.

    With TLS and no certificate, the hub's own is used, which kiosks pin when they pair.
    """
    if key and not certificate:
        raise UserError("--key goes with --certificate")
    tls = tls or needs_tls(host) or certificate is not None
    if port is None:
        port = TLS_PORT if tls else PLAIN_PORT
    served = certificate
    if tls and not certificate:
        served, key = hub_certificate(folder)
    if served:
        _check_certificate(served, key)
    ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ipv6 else socket.AF_INET)
    except OSError as error:
        raise UserError(
            f"cannot listen on {host}, port {port}: {str(error.strerror).split(' (')[0]}"
        ) from error
    # Connections inherit this; without it, each answer waits 40 ms for the browser's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        create_app(folder, certificate, beyond_loopback=needs_tls(host)),
        ssl_certfile=served,
        ssl_keyfile=key,
        access_log=False,  # addresses hold people's ids and codes; the audit trail is the record
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_S,
    )
    name = f"[{host}]" if ipv6 else host
    if host in ("0.0.0.0", "::"):
        name = socket.gethostname()
    url = f"{'https' if tls else 'http'}://{name}:{listener.getsockname()[1]}"
    return BoundServer(uvicorn.Server(config), listener, url)


def _check_certificate(certificate: Path, key: Path | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        files = f"{certificate} and {key}" if key else str(certificate)
        cause = (
            "not a PEM certificate with its unencrypted key"
            if isinstance(error, ssl.SSLError)
            else error.strerror
        )
        raise UserError(f"{files}: {cause}") from error
