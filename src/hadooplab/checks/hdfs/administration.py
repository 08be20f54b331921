"""Scenes with what an administrator deals in: replication, snapshots, quotas and the trash."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from hadooplab.checks.cells import Answer
from hadooplab.checks.hdfs.files import hdfs_entries, list_hdfs
from hadooplab.checks.shell.commands import Commands
from hadooplab.checks.shell.scene import Scene
from hadooplab.checks.verdict import NotYet, block, code
from hadooplab.checks.workspace import Workspace


@dataclass(frozen=True)
class Quota:
    names: int
    space: int
    mistakes: Mapping[int, str] = field(default_factory=dict)
    """A tempting value for either, with its diagnosis."""


@dataclass(frozen=True, kw_only=True)
class AdminScene(Scene):
    snapshottable: Sequence[str] = ()
    history: Sequence[Sequence[str]] = ()
    """Arguments for `hdfs dfs`: what happened between the upload and the answer."""

    replicas: Mapping[str, int] = field(default_factory=dict)
    quotas: Mapping[str, Quota] = field(default_factory=dict)
    trashed: Sequence[str] = ()
    restored: Sequence[str] = ()
    """Files that `history` deleted, and that the answer must bring back."""

    def set_up(self, workspace: Workspace) -> None:
        super().set_up(workspace)
        for folder in self.snapshottable:
            path = f"{workspace.hdfs.home}/{folder}"
            workspace.ask("hdfs", "dfsadmin", "-allowSnapshot", path, as_keeper=True)
        for arguments in self.history:
            workspace.ask("hdfs", "dfs", *arguments)

    def judge(self, stdout: str, workspace: Workspace) -> None:
        if self.restored:
            entries = list_hdfs(workspace)
            if missing := [path for path in self.restored if path not in entries]:
                raise NotYet(
                    f"{code(missing[0])} is in the snapshot, but you did not bring it back.",
                    block("The check's HDFS home now holds", sorted(entries)),
                )
        super().judge(stdout, workspace)
        home = workspace.hdfs.home
        copies = {each.path: each.replication for each in hdfs_entries(workspace)}
        for path, wanted in self.replicas.items():
            if (found := copies[f"{home}/{path}"]) != wanted:
                before = 1 if path in self.single_copies else 3
                raise NotYet(
                    f"{code(path)} began with a replication of {before}, and now has {found}. "
                    f"It should have {wanted}."
                )
        for path in self.trashed:
            if not any("/.Trash/" in each and each.endswith(f"/{path}") for each in copies):
                raise NotYet(
                    f"{code(path)} is gone for good: it is not in the trash. A plain `-rm` uses "
                    "the trash only where `fs.trash.interval` is above 0."
                )
        for folder, quota in self.quotas.items():
            if f"{home}/{folder}" not in copies:
                raise NotYet(f"{code(folder)} is gone, but should have stayed.")
            _require_quota(folder, quota, workspace)


@dataclass(frozen=True, kw_only=True)
class Restoring(Commands):
    """Commands that copy files back, where a refusal to overwrite is part of a good answer."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        try:
            return super().examine(answer, random, workspace)
        except NotYet as fault:
            if not ("commands failed" in fault.args[0] and "File exists" in fault.args[0]):
                raise
            raise NotYet(
                *fault.args,
                "`-cp` is right to leave those files alone, but its exit code of 1 fails the "
                "cell. What lets a cell go on after an error?",
            ) from None


def _require_quota(folder: str, quota: Quota, workspace: Workspace) -> None:
    path = f"{workspace.hdfs.home}/{folder}"
    names, _, space, *_ = workspace.ask("hdfs", "dfs", "-count", "-q", path, as_keeper=True).split()
    for sort, found, wanted in (("name", names, quota.names), ("space", space, quota.space)):
        if found == "none":
            raise NotYet(f"{code(folder)} has no {sort} quota.")
        if int(found) != wanted:
            raise NotYet(
                f"The {sort} quota of {code(folder)} is {int(found):,}, which is too "
                f"{'much' if int(found) > wanted else 'little'}.",
                quota.mistakes.get(int(found), ""),
            )
