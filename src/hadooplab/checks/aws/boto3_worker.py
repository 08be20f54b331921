"""python_worker.py for functions that are given boto3 clients, whose downloads it measures."""

from typing import Any

import boto3

from hadooplab.checks.python.python_worker import call, run_cell
from hadooplab.checks.python.serving import Report, serve

_CLIENTS = ("<s3>", "<emr>")


def run(request: Report) -> Report:
    downloads: list[int] = []

    def shorten_page(params: dict[str, Any], **event: object) -> None:
        params["MaxKeys"] = min(params.get("MaxKeys", 1000), request["page"])

    boto3.setup_default_session()
    events = boto3.DEFAULT_SESSION.events
    for listing in ("ListObjects", "ListObjectsV2"):
        events.register(f"before-parameter-build.s3.{listing}", shorten_page)
    events.register(
        "after-call.s3.GetObject",
        lambda parsed, **event: downloads.append(parsed.get("ContentLength", 0)),
    )
    namespace, failure = run_cell(request, {})
    if not (function := namespace.get(request["name"])):
        return failure
    results = []
    for given in request["calls"]:
        downloads.clear()
        arguments = [boto3.client(it.strip("<>")) if it in _CLIENTS else it for it in given]
        results.append(call(function, arguments, "", None) | {"downloaded": sum(downloads)})
    return {"results": results}


if __name__ == "__main__":
    serve(run)
