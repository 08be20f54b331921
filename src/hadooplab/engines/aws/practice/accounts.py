"""The learner's account and one for each check, kept on disk from one start to the next."""

import io
import pickle
import re
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from moto.core.model_instances import reset_model_data
from moto.s3.models import S3Backend, s3_backends
from moto.s3.utils import _VersionedKeyStore
from moto.utilities.tagging_service import TaggingService

from hadooplab.engines.aws import keys
from hadooplab.engines.aws.practice.clusters import Backend
from hadooplab.engines.aws.practice.s3 import StoredKey
from hadooplab.engines.aws.practice.signature import Refusal
from hadooplab.sandbox.places import replacing

TURN = threading.Condition()
"""Held to read or change any account, since moto is not made for threads."""
CLUSTER_USER = "emr-"
_LEARNERS_ACCOUNT = "123456789012"


class Account:
    def __init__(self, folder: Path) -> None:
        self.id = folder.name
        self.unsaved = False
        self.has_addenda = False
        """Its file is the whole account, and then a record for each object that changed since."""
        self._folder = folder
        self._file = folder / "account.pickle"
        self._s3: S3Backend = s3_backends[self.id]["aws"]
        self._start_empty()
        if self._file.exists():
            try:
                self._load(self._file.read_bytes())
            except Exception as error:  # whatever a damaged file, or another moto's, may raise
                if self.is_learners:  # starting empty would delete the objects
                    sys.exit(
                        f"{self._file.resolve()} cannot be read ({error!r}), and was left as it "
                        "is. Move its folder away to start with empty buckets."
                    )

    @property
    def is_learners(self) -> bool:
        return self.id == _LEARNERS_ACCOUNT

    @property
    def s3(self) -> S3Backend:
        # In moto, as on AWS, all accounts share one set of bucket names. Here none sees another's.
        s3_backends.bucket_accounts = dict.fromkeys(self._s3.buckets, ("aws", self.id))
        return self._s3

    def changed(self) -> None:
        self.unsaved = True
        TURN.notify_all()

    def empty(self) -> None:
        for cluster in self.emr.clusters.values():
            cluster.terminate()
        self.changed()
        TURN.wait_for(lambda: all(each.end_datetime for each in self.emr.clusters.values()))
        self._start_empty()
        self.changed()

    def save(self) -> None:
        with replacing(self._file, lasting=False) as file:
            pickler = _Pickler(file)
            pickler.dump((self._s3.buckets, self._s3.tagger, self.emr))
        self.unsaved = self.has_addenda = False
        for unused in set(self._folder.glob("objects/*")) - pickler.files:
            unused.unlink()
        reset_model_data()  # moto lists every record that it ever made

    def save_object(self, bucket: str, name: str) -> None:
        """Saving all of the account each time would make many uploads take quadratic time."""
        if self.unsaved or bucket not in self._s3.buckets:
            return
        versions = self._s3.buckets[bucket].keys.getlist(name, [])
        arns = [version.arn for version in versions if isinstance(version, StoredKey)]
        tags = {arn: self._s3.tagger.tags.get(arn, {}) for arn in arns}
        self.unsaved = True  # if this fails, nothing more may follow the half record
        with self._file.open("ab") as file:
            pickle.dump((bucket, name, versions, tags), file)
        self.unsaved, self.has_addenda = False, True

    def _load(self, saved: bytes) -> None:
        records = io.BytesIO(saved)
        self._s3.buckets, self._s3.tagger, self.emr = pickle.load(records)
        self.unsaved = records.tell() < len(saved)
        # The last record may have been cut off, and then its write was not acknowledged.
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                bucket, name, versions, tags = pickle.load(records)
                objects = self._s3.buckets[bucket].keys
                dict.pop(objects, name, None)
                dict.update(objects, {name: versions} if versions else {})
                self._s3.tagger.tags.update(tags)

    def _start_empty(self) -> None:
        self._s3.buckets, self._s3.tagger = {}, TaggingService()
        self.emr = Backend(keys.REGION, self.id)


class Accounts(dict[str, Account]):
    def __init__(self, folder: Path) -> None:
        super().__init__({each.name: Account(each) for each in folder.glob("[0-9]*")})
        self._folder = folder

    def __missing__(self, account_id: str) -> Account:
        return self.setdefault(account_id, Account(self._folder / account_id))

    def of(self, user: str) -> Account:
        if guest := re.fullmatch(r"check-(\d{1,9})", user):
            return self[f"900{guest[1]:0>9}"]
        if not re.fullmatch(rf"{CLUSTER_USER}\d+", user):
            return self[_LEARNERS_ACCOUNT]
        if account := self.cluster_users().get(user):
            return account
        raise Refusal("ExpiredToken", "These were the keys of a cluster that has terminated.")

    def cluster_users(self) -> dict[str, Account]:
        return {
            cluster.user: account
            for account in self.values()
            for cluster in account.emr.clusters.values()
            if cluster.user
        }


class _Pickler(pickle.Pickler):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self.files: set[Path] = set()

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, StoredKey):
            self.files.add(thing.file)
        if isinstance(thing, _VersionedKeyStore):  # as a dict, it shows only the last versions
            return _VersionedKeyStore, (list(thing.lists()),)
        return NotImplemented
