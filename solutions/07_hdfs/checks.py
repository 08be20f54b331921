from collections.abc import Callable
from random import Random

from hadooplab.checks import Commands, ConfigFile, Function, Layout, Prediction, Scene
from hadooplab.datasets.books import invented_word, sample_files

MB = 1024 * 1024


def titles(random: Random, count: int) -> list[str]:
    return [f"{invented_word(random)}-{number}" for number in range(count)]


def visits(random: Random) -> dict[str, str]:
    days = range(1, random.randint(6, 9))
    return {f"visits/day-{day}.csv": f"2027-04-0{day},{random.randint(90, 400)}\n" for day in days}


def shelve_books(random: Random) -> Scene:
    books = sample_files(random, "books", titles(random, 4))
    shelved = {path.replace("books/", "library/novels/"): text for path, text in books.items()}
    return Scene(local=books, hdfs_after=shelved)


def count_mentions(random: Random) -> Scene:
    books = sample_files(random, "library/novels", titles(random, 4))
    for path in books:
        books[path] += "“Elizabeth!” he cried.\n" * random.randint(1, 40)
        books[path] += "Elizabeth’s letter was for Elizabeth alone.\n" * random.randint(1, 9)
        books[path] += "ELIZABETH\n"
    text = "".join(books.values())
    lines = text.split("\n")
    return Scene(
        hdfs=books,
        prints=[str(sum("Elizabeth" in line for line in lines))],
        misprints={
            "That counts every mention, but some lines have two. Count lines.": [
                str(text.count("Elizabeth"))
            ],
            "That ignores case, so `ELIZABETH` counts too.": [
                str(sum("elizabeth" in line.lower() for line in lines))
            ],
            "That counts all lines, not only those with `Elizabeth`.": [str(text.count("\n"))],
        },
    )


def merge_days(random: Random) -> Scene:
    days = visits(random)
    spaced = [line for text in days.values() for line in (text.strip(), "")]
    return Scene(
        hdfs=days,
        local_after={"visits.csv": "".join(days.values())},
        misprints={"`-nl` adds a newline after each file, and these have one already.": spaced},
    )


def longest_file(random: Random) -> Scene:
    # The longest is in the middle both by name and when its length is sorted as text.
    lengths = [random.randint(*span) for span in ((100, 199), (3000, 7999), (800, 999), (20, 29))]
    names = [f"library/novels/{name}.txt" for name in sorted(titles(random, 4))]
    books = {name: "." * length for name, length in zip(names, lengths, strict=True)}
    rows = [f"{len(text)} {3 * len(text)} {path}" for path, text in books.items()]
    return Scene(
        hdfs=books,
        prints=[rows[1]],
        misprints={
            "The lengths were sorted as text, where `9` comes after `10`. Sort numbers.": [rows[2]],
            "That is the shortest file, or the last by name.": [rows[3]],
        },
    )


def tidy_inbox(random: Random) -> Scene:
    one, two, three = titles(random, 3)
    kept = {f"inbox/{one}.txt": "a\n", "inbox/tmp-prices.csv": "b\n", "desk/draft.tmp": "c\n"}
    mess = [f"inbox/{one}.tmp", f"inbox/{two}.tmp", f"inbox/old/{three}.txt"]
    return Scene(hdfs=kept | dict.fromkeys(mess, "x\n"), hdfs_after=kept, gone=["inbox/old"])


def staff_only(random: Random) -> Scene:
    days = visits(random)
    modes = {"visits": "rwxr-x---"} | dict.fromkeys(days, "rw-r-----")
    return Scene(hdfs=days, hdfs_after=days, modes=modes)


def upload(path: str, layout: Layout) -> Callable[[Random], Scene]:
    def scene(random: Random) -> Scene:
        readings = f"place,temperature\n{invented_word(random)},{random.randint(0, 40)}\n"
        earlier = {"sensors/32x3.csv": readings}
        return Scene(
            local={"sensors.csv": readings},
            hdfs=earlier,
            hdfs_after=earlier | {path: readings},
            layouts={path: layout},
        )

    return scene


def blocks(size: int, block: int) -> list[int]:
    return [min(block, size - start) for start in range(0, size, block)]


EXERCISES = {
    "shelve-books": Commands(scene=shelve_books, twice=True),
    "count-mentions": Commands(scene=count_mentions),
    "merge-days": Commands(scene=merge_days),
    "longest-file": Commands(scene=longest_file),
    "tidy-inbox": Commands(scene=tidy_inbox),
    "staff-only": Commands(scene=staff_only),
    "block-sizes": Function(
        name="block_sizes",
        cases=lambda random: [
            (70, 32),
            (5, 32),
            (64, 32),
            (0, 32),
            *((random.randint(1, 600 * MB), random.choice([64, 128]) * MB) for _ in range(6)),
        ],
        expected=blocks,
        mistakes={
            "When nothing is left over, you add an empty block.": (
                lambda size, block: [block] * (size // block) + [size % block]
            ),
            "The bytes left over after the full blocks are lost. They need a block too.": (
                lambda size, block: [block] * (size // block)
            ),
            "Your last block is full size. It should hold only what is left over.": (
                lambda size, block: [block] * len(blocks(size, block))
            ),
            "That is the number of blocks. Return a list of their lengths.": (
                lambda size, block: len(blocks(size, block))
            ),
        },
    ),
    "disk-used": Prediction(
        expected=132,
        mistakes=[
            (
                256,
                "That counts the second block as a full 64 MB. Look at the picture's last block.",
            ),
            (66, "That is one copy. Each block is stored twice."),
            (128, "That leaves out the 2 MB that do not fit in the first block."),
            (198, "A replication of 2 means two copies in all, not two more."),
        ],
        otherwise="Add up the blocks' lengths, then allow for the copies. Give just the number.",
    ),
    "two-replicas": Commands(scene=upload("sensors/64x2.csv", Layout(64 * MB, 2))),
    "nightly-upload": Commands(scene=upload("sensors/nightly.csv", Layout(16 * MB, 1))),
    "write-traffic": Prediction(
        expected=[500, 0],
        mistakes=[
            ([1500, 0], "Right about the NameNode. But who sends the bytes to B and to C?"),
            (
                [500, 500],
                "Right about the laptop. But does any arrow with bytes touch the NameNode?",
            ),
            ([500, 1500], "Right about the laptop. But who makes the copies, in the diagram?"),
            ([0, 500], "Give the laptop's number first. And the NameNode carries no contents."),
        ],
        otherwise="Follow the arrows marked “the bytes”, and give two numbers, such as `[1, 2]`.",
    ),
    "archive-settings": ConfigFile(file="archive-site.xml", layout=Layout(256 * MB, 2)),
}
