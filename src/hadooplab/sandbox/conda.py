"""Installing programs from conda-forge, with no conda on the machine."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rattler
from rattler.exceptions import GatewayError, InstallerError, SolverError
from rattler.install import InstallerReporter
from tqdm import tqdm

from hadooplab.sandbox.errors import LabError


def install_packages(specs: list[str], prefix: Path, downloads: Path, title: str) -> None:
    channel = os.environ.get("HADOOPLAB_CONDA_MIRROR") or "conda-forge"

    async def install() -> None:
        records = await rattler.solve(
            [channel],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads / "repodata"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        with tqdm(desc=title, total=len(records), unit=" packages") as bar:

            class Reporter(InstallerReporter):
                def on_transaction_operation_complete(self, operation: int) -> None:
                    bar.update()

            reporter = Reporter()  # type: ignore[abstract]  # the other hooks are optional
            await rattler.install(
                records, prefix, downloads / "packages", show_progress=False, reporter=reporter
            )

    try:
        # On a thread, because a notebook's own thread already runs an event loop.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, install()).result()
    except (GatewayError, InstallerError, SolverError) as error:
        raise LabError(
            f"Could not fetch {title} from {channel} ({error}). Check the network, or set "
            "HADOOPLAB_CONDA_MIRROR. `hadooplab fetch` carries on where this stopped."
        ) from error
