"""Where a file's blocks are, as the NameNode reports it."""

from collections.abc import Mapping

from IPython.display import display

from hadooplab.checks.verdict import code
from hadooplab.engines import api
from hadooplab.engines.hadoop.fsck import StoredFile, locate_blocks
from hadooplab.notebook import render

_MAX_FILES = 8
_MAX_BLOCKS = 24


def show_blocks(*paths: str) -> None:
    """Draw the blocks of HDFS files or folders, on the DataNodes that hold them."""
    for path in paths:
        files = locate_blocks(path)
        if not files:
            message = f"HDFS has no file at {code(path)} yet."
            render.nothing_to_draw(message)
        for file in files[:_MAX_FILES]:
            display(_draw(file), raw=True)
        if len(files) > _MAX_FILES:
            print(f"… and {len(files) - _MAX_FILES:,} more files in {path}")


def try_layouts(file: str, path: str) -> None:
    """Upload a local file to `path` and draw it, again each time that a slider moves."""

    def upload(block_size: str, replication: int) -> render.Bundle:
        settings = [f"-Ddfs.blocksize={block_size}", f"-Ddfs.replication={replication}"]
        api.run(["hdfs", "dfs", *settings, "-put", "-f", file, path])
        return _draw(locate_blocks(path)[0])

    sizes = ["8m", "16m", "32m", "64m", "128m"]
    render.sliders({"dfs.blocksize": (sizes, "16m"), "dfs.replication": ([1, 2, 3], 2)}, upload)


def datanodes() -> dict[str, str]:
    """Names by port, which is all that tells them apart on one machine."""
    instances = api.backend().instances()
    return {str(i.ports["blocks"]): name for name, i in instances.items() if "blocks" in i.ports}


def name_of(address: str, names: Mapping[str, str]) -> str:
    return names.get(address.rpartition(":")[2], address)


def _draw(file: StoredFile) -> render.Bundle:
    names = datanodes()
    held: dict[str, set[int]] = {name: set() for name in names.values()}
    for number, block in enumerate(file.blocks):
        for address in block.addresses:
            held.setdefault(name_of(address, names), set()).add(number)
    on_disk = sum(block.size * len(block.addresses) for block in file.blocks)
    summary = f"{_size(file.size)} in {len(file.blocks):,} block(s), {_size(on_disk)} on disk"
    shown = file.blocks[:_MAX_BLOCKS]
    sizes, hidden = [_size(block.size) for block in shown], len(file.blocks) - len(shown)
    more = [f"and {hidden:,} more"] if hidden else []
    text = [f"{file.path}: {summary}", f"  blocks of {', '.join([*sizes, *more])}"]
    text += [
        f"  {node}: blocks {sorted(n for n in own if n < _MAX_BLOCKS)}"
        for node, own in held.items()
    ]
    return render.bundle(
        "blocks",
        "\n".join(text),
        path=file.path,
        summary=summary,
        blocks=[(_size(block.size), block.size / shown[0].size) for block in shown],
        hidden=hidden,
        held=held,
    )


def _size(size: int) -> str:
    return f"{size / (1 << 20):,.1f} MB" if size >= 1 << 20 else f"{size / 1024:,.1f} KB"
