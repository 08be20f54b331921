"""What the learner's jobs sent through the shuffle, by Hadoop's own counters."""

from dataclasses import dataclass

from hadooplab.checks.verdict import code
from hadooplab.notebook import job_log, render
from hadooplab.sandbox.errors import LabError


@dataclass(frozen=True)
class Traffic:
    output: str
    printed: int
    """Records, from the mappers."""
    shuffled: int
    """Records, as the reducers received them."""
    size: int
    """Bytes."""
    combined: bool


def show_shuffle_bytes(*outputs: str) -> None:
    """Compare the streaming jobs that wrote these HDFS folders from this notebook's cells."""
    if not outputs:
        raise LabError('Name the output folder of each job, as in show_shuffle_bytes("counts").')
    jobs = []
    for output in outputs:
        if not (job := job_log.job_that_wrote(output)):
            message = f"Since this notebook started, none of its jobs has written {code(output)}."
            render.nothing_to_draw(message)
            return
        count = job.counters().get
        jobs.append(
            Traffic(
                output,
                printed=count("Map output records", 0),
                shuffled=count("Reduce input records", 0),
                size=count("Reduce shuffle bytes", 0),
                combined=bool(count("Combine input records")),
            )
        )
    text = "\n".join(
        f"{job.output} ({'with a' if job.combined else 'no'} combiner): {job.size:,} bytes "
        f"shuffled; {job.printed:,} records left the mappers, {job.shuffled:,} reached a reducer"
        for job in jobs
    )
    render.show("shuffle_bytes", text, jobs=jobs, most=max(1, *(job.size for job in jobs)))
