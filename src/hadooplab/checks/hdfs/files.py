"""What lies in a check's HDFS home."""

from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop import listing

_TRASH = ".Trash"  # where -rm puts things, on clusters that keep one


def list_hdfs(workspace: Workspace) -> dict[str, str]:
    """Modes by path. As the keeper, since the answer may have locked or removed its home."""
    home = workspace.hdfs.home
    workspace.ask("hdfs", "dfs", "-mkdir", "-p", home, as_keeper=True)
    found = (each for each in hdfs_entries(workspace) if f"{home}/{_TRASH}" not in each.path)
    return {each.path.removeprefix(f"{home}/"): each.mode for each in found}


def hdfs_entries(workspace: Workspace) -> list[listing.Entry]:
    printed = workspace.ask("hdfs", "dfs", "-ls", "-R", workspace.hdfs.home, as_keeper=True)
    return listing.entries(printed)


def download_hdfs(workspace: Workspace) -> dict[str, str]:
    home = workspace.hdfs.home
    workspace.ask("hdfs", "dfs", "-get", home, "download", as_keeper=True)
    folder = workspace.root / "download"
    files = (file for file in folder.rglob("*") if file.is_file() and _TRASH not in file.parts)
    return {str(file.relative_to(folder)): file.read_text(errors="replace") for file in files}
