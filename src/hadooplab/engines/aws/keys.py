"""The variables that send boto3 and `aws` to the practice endpoint, and nowhere else."""

import hmac
import os
from collections.abc import Mapping
lazy import socket
lazy from urllib.parse import urlsplit

LEARNER = "practice"
REGION = "us-east-1"
BUCKET = "hadooplab-practice"
SETTINGS_FILE = "etc/aws-config"
"""In the client folder."""
CHOSEN = "HADOOPLAB_AWS_CHOSEN"
"""The id of the process in which the learner chose real AWS."""
DOLLARS = "HADOOPLAB_AWS_DOLLARS"
"""The hourly cost that they confirmed."""

FILES = ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE")
_SET_ASIDE = "HADOOPLAB_OWN_"
_NOWHERE = "http://127.0.0.1:0"


def secret_key(secret: str, name: str) -> str:
    """An access key's id is a user's name. PracticeKeys.java derives the same for Hadoop."""
    return hmac.new(secret.encode(), name.encode(), "sha256").hexdigest()


def signing_as(name: str, secret: str) -> dict[str, str]:
    return {"AWS_ACCESS_KEY_ID": name, "AWS_SECRET_ACCESS_KEY": secret_key(secret, name)}


def is_chosen(base: Mapping[str, str]) -> bool:
    """A choice is not handed down to the batch runs and shells that a notebook starts."""
    return base.get(CHOSEN) == str(os.getpid())


def reach_practice(base: Mapping[str, str]) -> bool:
    """These variables are ours, and their endpoint is up."""
    if not base.get("AWS_CONFIG_FILE", "").endswith(SETTINGS_FILE):
        return False
    with socket.socket() as probe:
        port = urlsplit(base.get("AWS_ENDPOINT_URL", "")).port or 0
        return probe.connect_ex(("127.0.0.1", port)) == 0


def sealed(base: Mapping[str, str]) -> dict[str, str]:
    """`base` without the learner's own keys and profiles, and with an endpoint that is nowhere."""
    kept = {name: value for name, value in base.items() if not name.startswith("AWS_")}
    for name in (CHOSEN, DOLLARS):
        kept.pop(name, None)
    for name in FILES:
        kept.setdefault(_SET_ASIDE + name, base.get(name, ""))
    # A proxy would carry even a loopback request off the machine.
    direct = (base.get("no_proxy") or base.get("NO_PROXY") or "").split(",")
    unproxied = "*" if direct == ["*"] else ",".join(dict.fromkeys([*direct, "127.0.0.1"]))
    return kept | {
        **dict.fromkeys(FILES, os.devnull),
        **dict.fromkeys(("no_proxy", "NO_PROXY"), unproxied.lstrip(",")),
        **signing_as("nobody", "no secret"),
        "AWS_ENDPOINT_URL": _NOWHERE,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_MAX_ATTEMPTS": "2",
        "BUCKET": BUCKET,
    }


def own_files(base: Mapping[str, str]) -> dict[str, str]:
    """`base` with the learner's own settings files in reach again."""
    kept = {name: value for name, value in base.items() if name not in FILES}
    own = {name: base.get(_SET_ASIDE + name, base.get(name)) for name in FILES}
    return kept | {name: file for name, file in own.items() if file}
