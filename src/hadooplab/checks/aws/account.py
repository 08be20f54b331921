"""An empty practice account for one run of one answer, away from the learner's own."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection
from urllib.parse import urlsplit

lazy import botocore.session
lazy from botocore.auth import SigV4Auth
lazy from botocore.awsrequest import AWSRequest
lazy from botocore.config import Config
lazy from botocore.credentials import Credentials
lazy from botocore.exceptions import BotoCoreError, ClientError

from hadooplab.checks.verdict import NotYet
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.aws import course, keys
from hadooplab.engines.aws.course import Client, Record
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places

_STEP_SECONDS = 180


@dataclass(frozen=True)
class Account:
    workspace: Workspace
    """What runs in it is signed in to this account, and has its bucket as $BUCKET."""
    bucket: str
    s3: Client
    emr: Client

    def put(self, objects: Mapping[str, str]) -> None:
        for key, text in objects.items():
            self.s3.put_object(Bucket=self.bucket, Key=key, Body=text.encode())

    def upload(self, file: str, key: str) -> None:
        """A file that the exercise builds on."""
        self.put({key: (self.workspace.folder / file).read_text()})

    def launch(self, *steps: Record, **changes: object) -> str:
        """A cluster like the course's, which waits for more steps. Returns its id."""
        request = course.cluster_request(self.bucket, "check") | {"Steps": steps} | changes
        cluster_id: str = self.emr.run_job_flow(**request)["JobFlowId"]
        return cluster_id

    def settle(self, cluster_id: str) -> Record:
        """Its description, once it has nothing left to do."""
        seconds = _STEP_SECONDS * self.workspace.venue.limits.time_factor
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            steps = course.steps_of(self.emr, cluster_id)
            cluster = self.describe(cluster_id)
            status = cluster["Status"]
            if status["StateChangeReason"].get("Code") == "INTERNAL_ERROR":
                raise LabError(status["StateChangeReason"]["Message"])
            if course.is_at_rest(status["State"], steps):
                return cluster
            time.sleep(0.2)
        raise NotYet(
            f"A step was still running after {seconds:g} seconds, so it was stopped. Look for "
            "a command that waits for ever."
        )

    def describe(self, cluster_id: str) -> Record:
        cluster: Record = self.emr.describe_cluster(ClusterId=cluster_id)["Cluster"]
        return cluster

    def keys(self, prefix: str = "") -> list[str]:
        """Empty, if the bucket itself has gone."""
        with suppress(self.s3.exceptions.NoSuchBucket):
            asked = {"Bucket": self.bucket, "Prefix": prefix}
            return [
                o["Key"] for o in course.listed(self.s3, "list_objects_v2", "Contents", **asked)
            ]
        return []

    def text(self, key: str) -> str:
        content: bytes = self.s3.get_object(Bucket=self.bucket, Key=key)["Body"].read()
        return content.decode(errors="replace")

    def cluster_ids(self) -> list[str]:
        """Oldest first."""
        return [each["Id"] for each in course.listed(self.emr, "list_clusters", "Clusters")][::-1]


@contextmanager
def practice_account(workspace: Workspace, bucket: str = keys.BUCKET) -> Iterator[Account]:
    """For a kind whose services include "aws". The bucket exists, and is empty."""
    signing = keys.signing_as(workspace.hdfs.user, Places.from_environment().secret)
    own = workspace.with_variables(signing | {"BUCKET": bucket})
    endpoint, credentials = own.environment["AWS_ENDPOINT_URL"], Credentials(*signing.values())
    _empty(endpoint, credentials)
    try:
        s3, emr = (_client(name, endpoint, credentials) for name in ("s3", "emr"))
        s3.create_bucket(Bucket=bucket)
        yield Account(own, bucket, s3, emr)
    except (BotoCoreError, ClientError) as error:
        raise LabError(f"The practice AWS failed: {error}") from error
    finally:
        with suppress(OSError, LabError):
            _empty(endpoint, credentials)


@cache
def _session() -> botocore.session.Session:
    """Deaf to the profile that the learner may have chosen in this process."""
    fixed = {"profile": None, "config_file": os.devnull, "credentials_file": os.devnull}
    return botocore.session.Session({name: (None, None, it, None) for name, it in fixed.items()})


def _client(service: str, endpoint: str, credentials: Credentials) -> Client:
    return _session().create_client(
        service,
        keys.REGION,
        endpoint_url=endpoint,
        aws_access_key_id=credentials.access_key,
        aws_secret_access_key=credentials.secret_key,
        config=Config(proxies={}, retries={"max_attempts": 1}),
    )


def _empty(endpoint: str, credentials: Credentials) -> None:
    """Ends the account's clusters and forgets its buckets, by a request of our own."""
    request = AWSRequest("POST", f"{endpoint}/")
    SigV4Auth(credentials, "hadooplab", keys.REGION).add_auth(request)
    with closing(HTTPConnection(urlsplit(endpoint).netloc, timeout=120)) as connection:
        connection.request("POST", "/", headers=dict(request.headers))
        if (answer := connection.getresponse()).status != 200:
            raise LabError(f"The practice AWS failed: {answer.read().decode()}")
