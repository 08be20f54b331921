"""The one error that users meet."""


class LabError(Exception):
    """Its message names the cause and the fix, so it is shown without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"hadooplab: {self}"]
