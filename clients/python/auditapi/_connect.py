"""How a connection reaches the server: directly, or through the proxy that the environment names."""

import ssl
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from ._errors import invalid


def connector(server: SplitResult, timeout: float, tls: ssl.SSLContext | None) -> Callable[[], HTTPConnection]:
    """Return what makes connections. Only https goes through a proxy, since a tunnel hides the key from it."""
    if server.scheme == "http":
        return partial(HTTPConnection, server.netloc, timeout=timeout)
    secure = partial(HTTPSConnection, timeout=timeout, context=tls)
    address = getproxies().get("https")
    if not address or proxy_bypass(server.netloc):
        return partial(secure, server.netloc)
    proxy = urlsplit(address if "://" in address else f"http://{address}")
    if proxy.scheme != "http" or not proxy.hostname:
        raise invalid("HTTPS_PROXY must look like http://host:port")
    host, port = proxy.hostname, proxy.port or 80
    login = b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode()).decode()
    headers = {"Proxy-Authorization": f"Basic {login}"} if proxy.username else {}

    def tunnel() -> HTTPConnection:
        connection = secure(host, port)
        connection.set_tunnel(server.netloc, headers=headers)
        return connection

    return tunnel
