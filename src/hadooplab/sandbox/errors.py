"""The one error that users meet."""


class LabError(Exception):
    """Its message names the cause and the fix, so it is shown without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"hadooplab: {self}"]


def without_frames(output: str) -> list[str]:
    """The lines of a JVM's output, less those of its stack traces."""
    return [line for line in output.splitlines() if not line.startswith("\t")]
