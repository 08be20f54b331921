"""moto's S3, with each object's bytes in a file and never all in memory."""

import hashlib
import mmap
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar

from moto.core.request import Request, environ_key_for_header
from moto.s3 import exceptions, models
from moto.s3.responses import S3Response
from moto.settings import S3_UPLOAD_PART_MIN_SIZE

from hadooplab.engines.aws.practice.signature import Refusal

UPLOAD = "hadooplab.upload"
CHANGED = "hadooplab.changed"
"""The bucket and name of an object, if the request can change nothing else."""
_PIECE = 1 << 18
_SUBRESOURCES = {"acl", "tagging", "retention", "legal-hold"}


@dataclass(frozen=True)
class Span:
    """Stands in for the bytes that moto would hold. It outlives the deletion of its file."""

    file: IO[bytes]
    places: range

    @classmethod
    def of(cls, pieces: Iterable[bytes]) -> Span:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        file.writelines(pieces)
        file.flush()
        return cls(file, range(file.tell()))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, part: slice) -> Span:
        return Span(self.file, self.places[part])

    def __iter__(self) -> Iterator[bytes]:
        for start in self.places[::_PIECE]:
            yield os.pread(self.file.fileno(), min(_PIECE, self.places.stop - start), start)

    def __buffer__(self, flags: int) -> memoryview:
        """For checksums."""
        whole = mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ) if self else b""
        return memoryview(whole)[self.places.start : self.places.stop]


class StoredKey(models.FakeKey):
    """Its file is deleted once a saved account no longer mentions it."""

    folder: ClassVar[Path]

    @property
    def file(self) -> Path:
        return self.folder / self.account_id / "objects" / self.file_name

    @property
    def value(self) -> Any:
        return Span(self.file.open("rb"), range(self.contentsize))

    @value.setter
    def value(self, content: bytes | Iterable[bytes]) -> None:
        self.file_name = os.urandom(12).hex()
        self.file.parent.mkdir(parents=True, exist_ok=True)
        digest = hashlib.md5(usedforsecurity=False)
        with self.file.open("wb") as file:
            for piece in [content] if isinstance(content, bytes) else content:
                file.write(piece)
                digest.update(piece)
            self.contentsize = file.tell()
        self._etag = self._etag or digest.hexdigest()
        self._value_buffer.close()

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("lock", "_value_buffer")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.Lock())

    def __del__(self) -> None:
        """moto's would warn that nothing closed the buffer."""


class StoredUpload(models.FakeMultipart):
    def complete(self, body: Iterator[tuple[int, str]]) -> Any:
        parts = []
        for number, etag in body:
            if number not in self.parts or self.parts[number].etag.strip('"') != etag.strip('"'):
                raise exceptions.InvalidPart
            parts.append(self.parts[number])
        if not parts:
            raise exceptions.MalformedXML
        if any(part.size < S3_UPLOAD_PART_MIN_SIZE for part in parts[:-1]):
            raise exceptions.EntityTooSmall
        self.completed_part_sizes = [part.size for part in parts]
        self.parts, self.partlist = {}, []
        digests = b"".join(bytes.fromhex(part.etag.strip('"')) for part in parts)
        etag = f"{hashlib.md5(digests, usedforsecurity=False).hexdigest()}-{len(parts)}"
        return (piece for part in parts for piece in part.value), etag, None


class PracticeS3(S3Response):
    def setup_class(self, request: Request, *more: Any, **named: Any) -> None:
        super().setup_class(request, *more, **named)
        if UPLOAD in request.environ:
            self.body = self.raw_body = request.environ[UPLOAD]
        if names_object(request) and not {"uploads", "uploadId"} & request.args.keys():
            request.environ[CHANGED] = (self.bucket_name, self.parse_key_name())


def keep_objects_in(folder: Path) -> None:
    StoredKey.folder = folder
    vars(models).update(
        FakeKey=StoredKey,
        FakeMultipart=StoredUpload,
        events_send_notification=lambda **event: None,  # it would load EventBridge, and all of EC2
    )


def names_object(request: Request) -> bool:
    return bool(request.raw_path[1:].partition("/")[2])


def receive_upload(request: Request) -> None:
    """Takes an object's bytes off the request and onto the disk, before moto can read them."""
    plain = not _SUBRESOURCES & request.args.keys() and "x-amz-copy-source" not in request.headers
    if not (request.method == "PUT" and names_object(request) and plain):
        return
    if request.headers.get("x-amz-content-sha256", "").startswith("STREAMING-"):
        request.environ[UPLOAD] = Span.of(_unchunked(request))
        request.environ["HTTP_X_AMZ_CONTENT_SHA256"] = "UNSIGNED-PAYLOAD"
    else:
        request.environ[UPLOAD] = Span.of(iter(lambda: request.stream.read(_PIECE), b""))


def _unchunked(request: Request) -> Iterator[bytes]:
    """The aws-chunked encoding: `SIZE;signature`, the bytes, and at last headers with checksums."""
    stream = request.stream
    while left := int(stream.readline().partition(b";")[0], 16):
        while left:
            if not (piece := stream.read(min(left, _PIECE))):
                raise Refusal("IncompleteBody", "The upload was cut off.", 400)
            left -= len(piece)
            yield piece
        stream.readline()
    for name, _, value in (line.partition(":") for line in stream.read().decode().split()):
        if name.startswith("x-amz-checksum-"):
            request.environ[environ_key_for_header(name)] = value
