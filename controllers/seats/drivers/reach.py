"""Where on the network an account's CLI must be able to go."""

from urllib.parse import urlsplit

from controllers.host.sandbox.allowance import Network


def network_for(base_url: str | None, vendor_hosts: tuple[str, ...]) -> Network:
    if not base_url:
        return Network(always=tuple(f"{host}:443" for host in vendor_hosts))
    url = urlsplit(base_url)
    port = url.port or (443 if url.scheme == "https" else 80)
    local = url.hostname in ("127.0.0.1", "localhost")
    return Network((f"{'localhost' if local else url.hostname}:{port}",), (port,) * local)
