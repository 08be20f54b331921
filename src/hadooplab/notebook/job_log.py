"""Reading a MapReduce client's log as it is printed."""

import re
from dataclasses import dataclass, field
from typing import Literal

from hadooplab.engines.hadoop import streaming

_STAMP = streaming.LOG_STAMP
PREAMBLE = re.compile(
    rf"packageJobJar: |{_STAMP}INFO (client\.\w+: Connecting|mapreduce\.Job(Resource|Submitter)"
    r"|(mapred|input)\.FileInputFormat)"
)
START = re.compile(rf"{_STAMP}INFO mapreduce\.JobSubmitter: Submitting tokens for job: (\w+)")
_EPILOGUE = re.compile(
    rf"\t|\s*$|Job failed as|{_STAMP}(INFO (mapreduce\.Job|streaming\.StreamJob):|ERROR streaming)"
)
_HEADLINE_COUNTERS = (
    "Map input records",
    "Map output records",
    "Reduce input groups",
    "Reduce output records",
)


@dataclass
class JobLog:
    id: str
    lines: list[str]
    state: Literal["waiting", "running", "succeeded", "failed", "killed", "stopped"] = "waiting"
    url: str = ""
    map_percent: int = 0
    reduce_percent: int = 0
    errors: list[str] = field(default_factory=list)

    @property
    def ended(self) -> bool:
        return self.state not in ("waiting", "running")

    def take(self, line: str) -> bool:
        """False for a line that is not the job's, which must be shown as it is."""
        if (self.ended and not _EPILOGUE.match(line)) or line.startswith("hadooplab: "):
            return False
        self.lines.append(line)
        if found := re.search(r"The url to track the job: (https?://\S+)", line):
            self.url = found[1]
        elif found := re.search(r" map (\d+)% reduce (\d+)%", line):
            self.state, self.map_percent, self.reduce_percent = "running", *map(int, found.groups())
        elif f"Job {self.id} completed successfully" in line:
            self.state = "succeeded"
        elif found := re.search(r"failed with state (\w+) due to: (.*)", line):
            self.state = "killed" if found[1] == "KILLED" else "failed"
            self.errors.append(found[2])
        elif re.match(rf"Error: |Exception in|{_STAMP}ERROR ", line):
            if not self.ended and line not in self.errors:
                self.errors.append(line)
            if "Error Launching job" in line or line.startswith("Exception in"):
                self.state = "failed"
        return True

    def headline_counters(self) -> dict[str, int]:
        counters = streaming.counters("\n".join(self.lines))
        return {name: counters[name] for name in _HEADLINE_COUNTERS if name in counters}
