"""Where a file's blocks are, as the NameNode reports it."""

from IPython.display import display

from hadooplab.checks.verdict import code
from hadooplab.engines import api
from hadooplab.engines.hadoop.fsck import StoredFile, stored_files
from hadooplab.notebook import render

_MAX_FILES = 8
_MAX_BLOCKS = 24


def show_blocks(*paths: str) -> None:
    """Draw the blocks of HDFS files or folders, on the DataNodes that hold them."""
    names = {
        str(instance.ports["blocks"]): name
        for name, instance in api.backend().instances().items()
        if "blocks" in instance.ports
    }
    for path in paths:
        report = api.run(["hdfs", "fsck", path, "-files", "-blocks", "-locations"], check=False)
        files = stored_files(report.stdout)
        if not files:
            message = f"HDFS has no file at {code(path)} yet."
            display(render.note("not_attempted", "Nothing to draw.", message), raw=True)
        for file in files[:_MAX_FILES]:
            _show_file(file, names)
        if len(files) > _MAX_FILES:
            print(f"… and {len(files) - _MAX_FILES:,} more files in {path}")


def _show_file(file: StoredFile, names: dict[str, str]) -> None:
    held: dict[str, set[int]] = {name: set() for name in names.values()}
    for number, block in enumerate(file.blocks):
        for address in block.addresses:
            held.setdefault(names.get(address.rpartition(":")[2], address), set()).add(number)
    on_disk = sum(block.size * len(block.addresses) for block in file.blocks)
    summary = f"{_size(file.size)} in {len(file.blocks):,} block(s), {_size(on_disk)} on disk"
    shown = file.blocks[:_MAX_BLOCKS]
    text = [f"{file.path}: {summary}"]
    text += [
        f"  {node}: blocks {sorted(n for n in own if n < _MAX_BLOCKS)}"
        for node, own in held.items()
    ]
    render.show(
        "blocks",
        "\n".join(text),
        path=file.path,
        summary=summary,
        blocks=[(_size(block.size), block.size / shown[0].size) for block in shown],
        hidden=len(file.blocks) - len(shown),
        held=held,
    )


def _size(size: int) -> str:
    return f"{size / (1 << 20):,.1f} MB" if size >= 1 << 20 else f"{size / 1024:,.1f} KB"
