"""From the address that a daemon gives for its page to one that the learner's browser can open."""

import os
import re

PROXY_ROUTE = "HADOOPLAB_PAGES_ROUTE"
"""Set by the Jupyter server, when pages must go through it."""

DAEMON_URL = r"(?:https?:)?//((?:[\w-]+\.)?localhost|127\.0\.0\.1):(\d+)"


def for_browser(url: str) -> str:
    route = os.environ.get(PROXY_ROUTE)
    return re.sub(f"^{DAEMON_URL}", lambda found: f"{route or 'http://localhost:'}{found[2]}", url)
