"""The HTTP server: who is asking, for which service, and moto's answer."""

import html
import json
import os
import re
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from moto.core.request import Request
from moto.sts.responses import TokenResponse
from werkzeug.exceptions import HTTPException
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Response

from hadooplab.engines.aws.course import UNFINISHED
from hadooplab.engines.aws.practice import lifecycle, s3
from hadooplab.engines.aws.practice.accounts import TURN, Account, Accounts
from hadooplab.engines.aws.practice.emr import PracticeEmr
from hadooplab.engines.aws.practice.signature import Caller, Refusal, identify
from hadooplab.sandbox.places import Places

_SENT_HEADERS = "hadooplab.headers"
_SAVE_SECONDS = 0.5
_QUIET_SECONDS = 2
_IDLE_SECONDS = 2 * 3600
_HOLD_SECONDS = 45
_FROM_A_WAITER = re.compile(r" m/(\w+,)*B\b")
_READS = re.compile(r"ElasticMapReduce\.(Describe|List|Get)")


class _Handler(WSGIRequestHandler):
    def make_environ(self) -> Any:
        return {**super().make_environ(), _SENT_HEADERS: self.headers}

    def log_request(self, *ignored: Any) -> None:
        """Only trouble is logged."""


class Endpoint:
    def __init__(self, data: Path, host: str) -> None:
        s3.keep_objects_in(data)
        self.accounts = Accounts(data)
        self.last_use = time.monotonic()
        self._hosts = {host, "localhost", "127.0.0.1"}
        self._secret = Places.from_environment().secret

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Any:
        request = Request(environ)
        request.from_wsgi_server = True
        try:
            response = self._answer(request)
        except Refusal as refusal:
            response = _error(request, refusal)
        except HTTPException as error:
            response = _error(request, Refusal("BadRequest", str(error), error.code or 400))
        except NotImplementedError as error:
            message = f"The practice AWS cannot do this. {error}"
            response = _error(request, Refusal("NotImplemented", message, 400))
        except Exception as error:
            traceback.print_exc()
            message = f"The practice AWS failed on this request: {error!r}"
            response = _error(request, Refusal("InternalError", message, 500))
        return response(environ, start_response)

    def _answer(self, request: Request) -> Response:
        if urlsplit(f"//{request.host}").hostname not in self._hosts or request.origin:
            raise Refusal("AccessDenied", "The practice AWS serves only programs on this machine.")
        caller = identify(request, request.environ[_SENT_HEADERS], self._secret)
        self.last_use = time.monotonic()
        if caller.service == "s3":
            s3.receive_upload(request)
        with TURN:
            account = self.accounts.of(caller.name)
            try:
                status, headers, body = _ask_moto(request, caller, account)
            finally:
                target = request.headers.get("X-Amz-Target", "")
                writes = request.method not in ("GET", "HEAD") and not _READS.match(target)
                if writes and s3.CHANGED in request.environ and account.is_learners:
                    account.save_object(*request.environ[s3.CHANGED])
                elif writes:
                    account.changed()
                    lifecycle.start_new(self.accounts)
        if writes and account.is_learners:
            # Before the answer, but in a turn of its own, so that waiting uploads share one save.
            self.save()
        response = Response(body, status, headers)
        if request.method == "HEAD" and "content-length" in headers:
            response.headers["Content-Length"] = headers["content-length"]
        return response

    def save(self) -> None:
        with TURN:
            # A whole save also deletes the files of objects that are gone.
            is_quiet = time.monotonic() - self.last_use > _QUIET_SECONDS
            for account in self.accounts.values():
                if account.unsaved or (account.has_addenda and is_quiet):
                    account.save()

    def is_busy(self) -> bool:
        with TURN:
            clusters = (c for each in self.accounts.values() for c in each.emr.clusters.values())
            return any(cluster.state == "RUNNING" for cluster in clusters)


def serve(data: Path, host: str, port: int) -> None:
    endpoint = Endpoint(data, host)
    # In a container, the other nodes and the published port arrive from outside.
    bind = "127.0.0.1" if host == "localhost" else "0.0.0.0"
    server = make_server(bind, port, endpoint, threaded=True, request_handler=_Handler)
    with TURN:
        lifecycle.start_new(endpoint.accounts)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    idle_seconds = float(os.environ.get("HADOOPLAB_IDLE_SECONDS") or _IDLE_SECONDS)
    print(f"The practice S3 and EMR are at http://{host}:{port}")
    while not stopping.wait(_SAVE_SECONDS):
        try:
            endpoint.save()
        except OSError as error:
            print(f"Could not save: {error}")
        if time.monotonic() - endpoint.last_use > idle_seconds and not endpoint.is_busy():
            break
    TURN.acquire()  # for good, so that nothing is promised after the last save
    endpoint.save()
    sys.stdout.flush()
    os._exit(0)


def _ask_moto(request: Request, caller: Caller, account: Account) -> tuple[int, Any, Any]:
    request.environ["HTTP_X_MOTO_ACCOUNT_ID"] = account.id
    asked = (request, request.raw_url, dict(request.headers))
    match caller.service:
        case "s3":
            _ = account.s3
            handler = s3.PracticeS3()
            is_object = s3.names_object(request)
            return (handler.key_response if is_object else handler.bucket_response)(*asked)
        case "elasticmapreduce":
            _hold_waiter(request, account)
            return PracticeEmr(account.emr)._dispatch(*asked)
        case "sts" if b"Action=GetCallerIdentity" in request.get_data():
            return TokenResponse()._dispatch(*asked)
        case "hadooplab" if caller.name.startswith("check-"):
            account.empty()
            return 200, {}, ""
    raise NotImplementedError(f"It has S3 and EMR, and this request is for {caller.service}.")


def _hold_waiter(request: Request, account: Account) -> None:
    """A waiter sleeps for 30 seconds after each "not yet", so its answer is kept until "yes"."""
    if _FROM_A_WAITER.search(request.user_agent.string):
        asked = json.loads(request.get_data())
        if cluster := account.emr.clusters.get(asked.get("ClusterId")):
            steps = [step for step in cluster.steps if step.id == asked.get("StepId")]
            changing = ("STARTING", "BOOTSTRAPPING", "TERMINATING")
            TURN.wait_for(
                lambda: (
                    steps[0].state not in UNFINISHED if steps else cluster.state not in changing
                ),
                _HOLD_SECONDS,
            )


def _error(request: Request, refusal: Refusal) -> Response:
    if "X-Amz-Target" in request.headers:
        body = json.dumps({"__type": refusal.code, "message": refusal.message})
        return Response(body, refusal.status, content_type="application/x-amz-json-1.1")
    message = html.escape(refusal.message)
    body = f"<Error><Code>{refusal.code}</Code><Message>{message}</Message></Error>"
    if "/ec2/" in request.headers.get("Authorization", ""):
        body = f"<Response><Errors>{body}</Errors></Response>"
    elif request.mimetype == "application/x-www-form-urlencoded":
        body = f"<ErrorResponse>{body}</ErrorResponse>"
    return Response(body, refusal.status, content_type="application/xml")
