"""The kind whose answer is an agent's configuration, or a Java class that an agent uses."""

import bz2
import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from hadooplab.checks.cells import Answer, files_with
from hadooplab.checks.flume.flow import Flow, Folders, Round
from hadooplab.checks.hdfs.files import download_hdfs
from hadooplab.checks.java.java_probe import compile_error
from hadooplab.checks.kind import Kind
from hadooplab.checks.verdict import NotYet, block, code, prose
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.flume import advice
from hadooplab.engines.flume.config import GROUPS, Config
from hadooplab.engines.hadoop.streaming import lines_of
from hadooplab.sandbox.errors import LabError

_WORKER = Path(__file__).with_name("agent_worker.py")
_SECONDS = 120
_PLANNED = ("events", "first", "meanwhile", "sinks_down", "crashes")
_UNPACKERS: Mapping[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZh": bz2.decompress,
}
_PLACES = re.compile(r"spoolDir|positionFile|filegroups\.\w+|checkpointDir|dataDirs|hdfs\.path")
_LOG_STAMP = re.compile(r"^\d{4}-\S+ \S+ ")


@dataclass(frozen=True, kw_only=True)
class FlumeAgent(Kind):
    """The real agent runs on a `Flow`, and is judged by what reaches HDFS."""

    label = "flume"
    services = ("flume",)

    file: str
    """What the cell writes."""
    flow: Callable[[Random], Flow]
    agent: str = "a1"
    config: str = ""
    """The configuration, if `file` is not. It belongs in `builds_on`."""
    java: tuple[str, ...] = ()
    """Sources to compile for the agent's class path: `file`, or those in `builds_on`."""
    also_needs: tuple[str, ...] = ()
    """Further services."""
    types: Mapping[str, str] = field(default_factory=dict)
    """The type that the task demands of a group, as in `{"sources": "spooldir"}`."""
    review: Callable[[Config], object] = lambda config: None
    """Raises NotYet for a demand of the task that shows in the text."""
    closes_within: int | None = None
    """The seconds after its last event by which a running agent must have closed a file."""
    max_share: float | None = None
    """The most that the files may take up, as a share of the events' size."""
    patience: float = 6
    """The seconds without progress after which an agent is taken to have finished."""

    @property
    def all_services(self) -> tuple[str, ...]:
        return (*self.services, *self.also_needs)

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        files = files_with(answer, self.file)
        config = Config(self.agent, files[self.config or self.file])
        flow = self.flow(random)
        try:
            self._read(config)
            self._compile({name: files[name] for name in self.java}, workspace)
            with flow.surroundings(workspace) as settings:
                for number, each in enumerate(flow.rounds):
                    log = self._run(config.with_settings(settings), each, number, workspace)
            stored = _stored(workspace)
            delivered = {name: self._lines(name, content) for name, content in stored.items()}
            flow.judge(delivered)
            self._require_closed(config, log)
            measured = flow.judge_files(delivered) or self._weigh(stored, delivered)
        except NotYet as fault:
            raise NotYet(*fault.args, *map(prose, list(advice.slips(config))[:3])) from None
        events = sum(map(len, flow.delivered.values()))
        done = f"All {events:,} unseen events reached the right place in HDFS, each exactly once."
        return " ".join(filter(None, [flow.story, done, str(measured or "")]))

    def _read(self, config: Config) -> None:
        for fault in (*advice.faults(config), *self._unfit(config)):
            raise NotYet(prose(fault))
        self.review(config)

    def _unfit(self, config: Config) -> Iterator[str]:
        for group in GROUPS:
            if not config.names(group):
                yield f"The agent has no {group}. List them in a line `{self.agent}.{group} = …`."
            for each in config.components(group):
                if group in self.types and not each.is_a(self.types[group]):
                    yield f"The task asks for the {each} to have the type `{self.types[group]}`."
                for key, value in each.settings.items():
                    if _PLACES.fullmatch(key) and re.search(r"(^|,)\s*(/|~|\w+:/)|\.\./", value):
                        yield (
                            f"`{key}` leads out of the lesson's folder. The check runs your agent "
                            "as another user, in a folder and an HDFS home of its own, so write "
                            "the path as the task does, without a leading `/`."
                        )

    def _compile(self, sources: Mapping[str, str], workspace: Workspace) -> None:
        if not sources:
            return
        workspace.write(sources)
        jars = f"{workspace.environment['FLUME_HOME']}/lib/*"
        javac = ["javac", "-J-Xmx256m", "-encoding", "UTF-8", "-proc:none", "-nowarn", "-cp", jars]
        outcome = workspace.run([*javac, "-d", "../classes", *sources], seconds=_SECONDS)
        if outcome.code:
            raise compile_error(outcome.stderr)

    def _run(self, config: Config, turn: Round, number: int, workspace: Workspace) -> str:
        """The agent's log, up to the moment at which it was stopped."""
        for name, text in turn.files.items():
            (file := workspace.folder / name).parent.mkdir(parents=True, exist_ok=True)
            with file.open("a") as local:
                local.write(text)
        turn.feed(workspace)
        used = config.with_settings({"sinks": ""} if turn.sinks_down else {})
        workspace.write({"agent.conf": used.text}, workspace.root)
        command = ["flume-ng", "agent", "-n", self.agent, "-f", "../agent.conf", "-C", "../classes"]
        # Flume's own default folders are in the home folder.
        same_anywhere = [f"-Duser.home={workspace.folder}", "-Duser.timezone=UTC"]
        closes = self.closes_within is not None and self._closes_in_time(config)
        plan = {
            "command": [*command, "--no-reload-conf", *same_anywhere],
            "patience": self.patience + (self.closes_within or 0),
            "awaits_closing": closes,
            **{key: getattr(turn, key) for key in _PLANNED},
        }
        report = workspace.root / f"round-{number}.json"
        workspace.run_python(_WORKER, report, stdin=json.dumps(plan), seconds=_SECONDS)
        if not report.is_file():
            raise LabError("The agent could not be run.")
        log: str = json.loads(report.read_text())["log"]
        _require_no_error(log.replace(f"{workspace.folder}/", ""))
        return log

    def _lines(self, name: str, content: bytes) -> list[str]:
        if content.startswith(b"SEQ\x06"):
            raise NotYet(
                f"{code(name)} is a SequenceFile, Hadoop's binary format, and not text. That is "
                "what an HDFS sink writes unless its `hdfs.fileType` says otherwise."
            )
        for sign, unpack in _UNPACKERS.items():
            if self.max_share and content.startswith(sign):
                try:
                    content = unpack(content)
                except OSError, EOFError, ValueError, zlib.error:
                    raise NotYet(f"{code(name)} cannot be unpacked.") from None
        if b"\0" in content:
            forms = "text, gzip or bzip2" if self.max_share else "plain text"
            raise NotYet(f"{code(name)} is not {forms}. Look at the sink's `hdfs.codeC`.")
        return lines_of(content.decode(errors="replace"))

    def _weigh(self, stored: Mapping[str, bytes], delivered: Folders) -> str:
        if self.max_share is None:
            return ""
        size = sum(map(len, stored.values()))
        share = size / sum(len(line) + 1 for lines in delivered.values() for line in lines)
        measured = f"The files take {size:,} bytes, {share:.1%} of the log's size."
        if share > self.max_share:
            raise NotYet(f"Every event arrived. {measured} The aim is {self.max_share:.0%}.")
        return measured

    def _closes_in_time(self, config: Config) -> bool:
        waits = [sink.closes_after for sink in config.components("sinks", "hdfs")]
        return all(wait and wait <= (self.closes_within or 0) for wait in waits)

    def _require_closed(self, config: Config, log: str) -> None:
        if self.closes_within is None or self._closes_in_time(config):
            return
        left = advice.open_files(log)
        raise NotYet(
            f"Every event arrived, but the latest ones sit in a `.tmp` file for longer than "
            f"{self.closes_within} seconds. Only stopping the agent closed it.",
            block("Still open while the agent ran:", left) if left else "",
            *map(prose, advice.never_closing(config)),
        )


def _require_no_error(log: str) -> None:
    lines = lines_of(log)
    first = next((at for at, line in enumerate(lines) if " ERROR " in line), None)
    if first is None and "Starting new configuration" not in log:
        raise NotYet(block("The agent did not start. Its log ends:", lines[-4:]))
    if first is None:
        # Flume only warns of a component that it leaves out, or of a file that it cannot write.
        signs = ("Could not configure", "HDFS IO error")
        first = next((at for at, line in enumerate(lines) if any(s in line for s in signs)), None)
    if first is None:
        return
    said = [lines[first]]
    for line in lines[first + 1 :]:
        if _LOG_STAMP.match(line):
            break
        if line and not line.startswith(("\t", "hadooplab: ")):
            said.append(line)
    notes = [note for line in said if (note := advice.explain(line))]
    shown = [_LOG_STAMP.sub("", line) for line in (*said[:1], *said[1:][-1:])]
    raise NotYet(
        prose(notes[-1]) if notes else "Your agent met an error.", block("Its log says:", shown)
    )


def _stored(workspace: Workspace) -> dict[str, bytes]:
    """The files in the check's HDFS home."""
    names, folder = download_hdfs(workspace), workspace.root / "download"
    return {name: (folder / name).read_bytes() for name in names}
