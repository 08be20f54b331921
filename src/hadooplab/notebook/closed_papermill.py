"""papermill's command, with an encrypted kernel. Else any local user could read its outputs."""

from typing import Any

from papermill.cli import papermill
from papermill.engines import NBClientEngine, papermill_engines
from traitlets.config import Config


class _Engine(NBClientEngine):  # type: ignore[misc]
    @classmethod
    def execute_managed_notebook(cls, *arguments: Any, **named: Any) -> Any:
        config = Config({"KernelManager": {"transport_encryption": "auto"}})
        return super().execute_managed_notebook(*arguments, **named, config=config)


if __name__ == "__main__":
    papermill_engines.register(None, _Engine)
    papermill()
