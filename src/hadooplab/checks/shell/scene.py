"""For exercises made of commands: what is there beforehand, and what must be there afterwards."""

import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hadooplab.checks.hdfs.files import download_hdfs, list_hdfs
from hadooplab.checks.verdict import NotYet, block, code
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop.streaming import lines_of

type Files = Mapping[str, str]
"""Text by relative path."""

_MB = 1 << 20


@dataclass(frozen=True)
class Layout:
    block_bytes: int
    replicas: int


@dataclass(frozen=True, kw_only=True)
class Scene:
    local: Files = field(default_factory=dict)
    hdfs: Files = field(default_factory=dict)
    single_copies: Sequence[str] = ()
    """Files in `hdfs` whose replication is 1."""

    prints: Sequence[str] | None = None
    """Compared word by word, since tools pad their columns differently."""
    misprints: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """A diagnosis, and what an answer with that mistake prints or saves."""
    local_after: Files = field(default_factory=dict)
    hdfs_after: Files | None = None
    """Every file in the HDFS home."""
    gone: Sequence[str] = ()
    layouts: Mapping[str, Layout] = field(default_factory=dict)
    modes: Mapping[str, int] = field(default_factory=dict)

    def set_up(self, workspace: Workspace) -> None:
        workspace.write(self.local)
        if self.hdfs:
            workspace.write(self.hdfs, workspace.root / "upload")
            tops = [f"upload/{path.name}" for path in (workspace.root / "upload").iterdir()]
            workspace.ask("hdfs", "dfs", "-Ddfs.replication=3", "-put", "-d", *tops, ".")
        if self.single_copies:
            workspace.ask("hdfs", "dfs", "-setrep", "1", *self.single_copies)

    def judge(self, stdout: str, workspace: Workspace) -> None:
        if self.prints is not None:
            self.require_lines("Your cell printed", lines_of(stdout), self.prints)
        for name, text in self.local_after.items():
            file = workspace.folder / name
            if file.is_dir():
                raise NotYet(f"Your commands made {code(name)} a folder. It should be one file.")
            if not file.is_file():
                raise NotYet(f"Your commands left no file {code(name)} on the local disk.")
            saved = lines_of(file.read_text(errors="replace"))
            self.require_lines(f"{code(name)} holds", saved, lines_of(text), exactly=True)
        if self.hdfs_after is not None:
            self._judge_hdfs(self.hdfs_after, workspace)

    def require_lines(
        self, title: str, got: Sequence[str], wanted: Sequence[str], *, exactly: bool = False
    ) -> None:
        def key(lines: Sequence[str]) -> list[str]:
            if exactly:
                return list(lines)
            return [" ".join(line.split()) for line in lines if line.strip()]

        if key(got) == key(wanted):
            return
        causes = [cause for cause, lines in self.misprints.items() if key(got) == key(lines)]
        if sorted(key(got)) == sorted(key(wanted)):
            causes.append("The lines are right, but in another order.")
        elif key(got)[-len(wanted) :] == key(wanted) or key(got)[: len(wanted)] == key(wanted):
            causes.append("The right lines are there, but so are others.")
        elif key(got) and set(key(got)) < set(key(wanted)):
            causes.append(f"Those lines are right, but there should be {len(wanted):,} of them.")
        pairs = enumerate(zip(got, wanted, strict=False))
        differs = next((at for at, (a, b) in pairs if a != b), min(len(got), len(wanted)))
        start = differs if differs > 8 else 0
        where = f", from line {start + 1}," if start else ""
        raise NotYet(
            causes[0]
            if causes
            else "The result is wrong on the check's files, which are not yours.",
            block(f"{title}{where}", got[start:]),
            block("It should be", wanted[start:])
            if wanted[start:] or not start
            else f"It should end after line {start:,}.",
        )

    def _judge_hdfs(self, wanted: Files, workspace: Workspace) -> None:
        entries = list_hdfs(workspace)
        files = {path for path, mode in entries.items() if mode.startswith("-")}
        listing = block("Your commands left these files in the check's HDFS home:", sorted(files))
        for path in sorted(wanted.keys() - files):
            if path in self.hdfs:
                raise NotYet(f"{code(path)} is gone, but should have stayed.", listing)
            raise NotYet(f"There is no file {code(path)} in HDFS.", listing)
        for path in [*sorted(files - wanted.keys()), *(entries.keys() & set(self.gone))]:
            still = path in self.hdfs or path in self.gone
            raise NotYet(f"{code(path)} should {'be gone' if still else 'not be there'}.", listing)
        for path, mode in self.modes.items():
            shown = entries[path][1:10]
            if (found := int("".join("0" if c in "-T" else "1" for c in shown), 2)) != mode:
                raise NotYet(
                    f"{code(path)} has the permissions {found:03o} ({code(shown)}), "
                    f"but the task asks for `{stat.filemode(mode)[1:]}`."
                )
        for path, text in download_hdfs(workspace).items():
            if text != wanted[path]:
                raise NotYet(f"{code(path)} is in HDFS, but holds the wrong text.")
        for path, layout in self.layouts.items():
            full = f"{workspace.hdfs.home}/{path}"
            figures = workspace.ask("hdfs", "dfs", "-stat", "%o %r", full, as_keeper=True)
            _require_layout(path, Layout(*map(int, figures.split())), layout)


def _require_layout(path: str, found: Layout, wanted: Layout) -> None:
    if found.block_bytes != wanted.block_bytes:
        cause = (
            "Is the setting spelled `dfs.blocksize`? Hadoop ignores a name that it does not know."
        )
        if found.block_bytes != 128 * _MB:
            cause = "To Hadoop a megabyte is 1024 × 1024 bytes, and `m` stands for that."
        raise NotYet(
            f"{code(path)} has a block size of {found.block_bytes:,} bytes, not "
            f"{wanted.block_bytes // _MB} MB ({wanted.block_bytes:,}). {cause}"
        )
    if found.replicas != wanted.replicas:
        raise NotYet(
            f"{code(path)} has a replication of {found.replicas}, not {wanted.replicas}. "
            "The setting for that is `dfs.replication`."
        )
