"""The one way to real AWS: a named profile, a confirmed cost, and a guard on each new cluster."""

import json
import os
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

lazy import boto3
lazy from botocore.exceptions import BotoCoreError, ClientError

from hadooplab.engines.aws import course, keys, prices
from hadooplab.sandbox.calling import NO_START
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places, write_atomically

COURSE_HOURLY = prices.hourly([(course.INSTANCE_TYPE, 1 + course.CORE_NODES)])


def adopt(environment: Mapping[str, str]) -> None:
    """Makes these this process's variables, and has boto3 read them anew."""
    for stale in os.environ.keys() - environment.keys():
        del os.environ[stale]
    os.environ.update(environment)
    if "boto3" in sys.modules:
        boto3.DEFAULT_SESSION = None
    if keys.is_chosen(environment):
        boto3.setup_default_session()
        guard(boto3.DEFAULT_SESSION._session)


def choose(profile: str, region: str, dollars_an_hour: float) -> str:
    """Sends this process's boto3 and `aws` to AWS. Returns the account's id."""
    if NO_START in os.environ:
        raise LabError("An answer that is being checked stays on the practice AWS.")
    before = dict(os.environ)
    own = keys.own_files(keys.sealed(before))
    kept = {k: v for k, v in own.items() if k in keys.FILES or not k.startswith("AWS_")}
    chosen = {
        "AWS_PROFILE": profile,
        "AWS_DEFAULT_REGION": region,
        "AWS_EC2_METADATA_DISABLED": "true",
        keys.CHOSEN: str(os.getpid()),
        keys.DOLLARS: str(dollars_an_hour),
    }
    try:
        adopt(kept | chosen)
        account: str = boto3.client("sts").get_caller_identity()["Account"]
    except BaseException as error:
        adopt(before)
        if isinstance(error, BotoCoreError | ClientError):
            raise LabError(
                f"The profile {profile!r} does not work, so nothing has changed. {error}\n"
                f"To make one, type this in a terminal: aws configure --profile {profile}"
            ) from error
        raise
    os.environ["BUCKET"] = f"hadooplab-{account}-{region}"
    return account


def missing_roles() -> list[str]:
    """A profile that may not look at roles is given the benefit of the doubt."""
    iam, missing = boto3.client("iam"), []
    for role in (course.SERVICE_ROLE, course.NODE_ROLE):
        try:
            iam.get_role(RoleName=role)
        except ClientError as error:
            if error.response["Error"]["Code"] == "NoSuchEntity":
                missing.append(role)
    return missing


def guard(session: Any) -> None:
    """For a botocore session."""
    session.register("before-parameter-build.emr.RunJobFlow", partial(_vet_cluster, session))


def _vet_cluster(
    session: Any, params: dict[str, Any], context: Mapping[str, Any], **event: object
) -> None:
    instances = params.get("Instances", {})
    groups = instances.get("InstanceGroups", [])
    if "ManagedScalingPolicy" in params or any("AutoScalingPolicy" in each for each in groups):
        raise LabError("Not sent: with a scaling policy, it could cost more than you confirmed.")
    hourly = prices.hourly(prices.requested_nodes(instances))
    if hourly > (confirmed := float(os.environ.get(keys.DOLLARS, 0))):
        raise LabError(
            f"Not sent: this cluster costs ${hourly:.2f} an hour, and you confirmed "
            f"${confirmed:.2f}."
        )
    # A protected cluster is kept after an error, so that its disks can be looked at.
    may_stay = instances.get("KeepJobFlowAliveWhenNoSteps") or instances.get("TerminationProtected")
    if may_stay and "AutoTerminationPolicy" not in params:
        raise LabError(
            "Not sent: this cluster has no auto-termination. Forgotten, it would cost "
            f"${hourly * prices.HOURS_A_MONTH:,.0f} a month."
        )
    others = [tag for tag in params.get("Tags", []) if tag.get("Key") != course.TAG["Key"]]
    params["Tags"] = [*others, dict(course.TAG)]
    # A client, or the command's options, may name another region or profile than was chosen.
    note_use(session.get_config_variable("profile"), context["client_region"], in_use=True)


def places_in_use() -> list[list[str]]:
    """The profiles and regions in which a cluster was started since the last clean-up."""
    file = Places.from_environment().home / "aws-in-use.json"
    places: list[list[str]] = json.loads(file.read_text()) if file.exists() else []
    return places


def note_use(profile: str, region: str, *, in_use: bool) -> None:
    others = [place for place in places_in_use() if place != [profile, region]]
    file = Places.from_environment().home / "aws-in-use.json"
    write_atomically(file, json.dumps(others + [[profile, region]] * in_use))
