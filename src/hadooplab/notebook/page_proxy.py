"""A Jupyter server extension that shows the daemons' pages at /hadoop/PORT/, behind its login.

The pages assume that they are at the root of a site, so their links are rewritten.
"""

import json
import os
import re
from pathlib import Path
from typing import Any

from jupyter_server_proxy.handlers import LocalProxyHandler
from tornado.web import HTTPError

from hadooplab.engines import api
from hadooplab.notebook.links import DAEMON_URL, PROXY_ROUTE, for_browser

_SCRIPT = (Path(__file__).parent / "templates/page_links.js").read_text()
_ROOTED = r"""((?:\b(?:href|src|action)=|url\(|url=|@import )["']?)/(?!/)"""
# Jupyter's credentials are not for the daemons, and a compressed page cannot be rewritten.
_WITHHELD = ("Cookie", "Authorization", "Referer", "X-Xsrftoken", "Accept-Encoding", "Origin")


class DaemonPages(LocalProxyHandler):  # type: ignore[misc]
    async def proxy(self, port: str, path: str) -> None:
        hosts = {str(i.ports["web"]): i.host for i in api.backend().instances().values()}
        if port not in hosts:
            raise HTTPError(404, "No daemon has its page on that port.")
        if self.request.method not in ("GET", "HEAD") and not self.check_origin():
            raise HTTPError(403)
        self._address, self._port = f"{hosts[port]}:{port}", port
        self.host_allowlist = [hosts[port]]
        self.rewrite_response = lambda response: self._rewrite(response)
        await super(LocalProxyHandler, self).proxy(hosts[port], port, path or "/")

    def proxy_request_headers(self) -> Any:
        headers = super().proxy_request_headers()
        for name in [name for name in headers if name in _WITHHELD or "Forwarded" in name]:
            del headers[name]
        headers["Host"] = self._address
        return headers

    def _rewrite_location_header(self, location: str, *_: object) -> str:
        here = f"{os.environ[PROXY_ROUTE]}{self._port}"
        return for_browser(re.sub(r"^/(?!/)", f"{here}/", location))

    def _rewrite(self, response: Any) -> None:
        kind = response.headers.get("Content-Type", "")
        if not response.body or not kind.startswith(("text/html", "text/css")):
            return
        route = os.environ[PROXY_ROUTE]
        text = response.body.decode(errors="surrogateescape")
        text = re.sub(_ROOTED, lambda found: f"{found[1]}{route}{self._port}/", text)
        text = re.sub(f"(?<=[\"'=]){DAEMON_URL}", lambda found: f"{route}{found[2]}", text)
        if kind.startswith("text/html"):
            # For the addresses that a page's scripts make up as they run.
            values = ",".join(map(json.dumps, [route, self._port, f"^{DAEMON_URL}"]))
            script = f"<script>({_SCRIPT})({values})</script>"
            text = re.sub(r"<html[^>]*>", lambda found: found[0] + script, text, count=1)
        response.body = text.encode(errors="surrogateescape")


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    route = os.environ[PROXY_ROUTE] = f"{server.base_url}hadoop/"  # kernels inherit it
    server.web_app.add_handlers(".*", [(rf"{re.escape(route)}(\d+)(/.*|)", DaemonPages)])
