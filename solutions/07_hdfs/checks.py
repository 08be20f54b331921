from collections.abc import Callable
from random import Random

from hadooplab.checks import Commands, ConfigFile, Function, Layout, Prediction, Scene
from hadooplab.datasets.books import invented_word, sample_files

MB = 1024 * 1024


def titles(random: Random, count: int) -> list[str]:
    return [f"{invented_word(random)}-{number}" for number in range(count)]


def visits(random: Random) -> dict[str, str]:
    days = range(1, random.randint(6, 9))
    return {
        f"visits/day-{day}.csv": f"2027-0{9 - day}-01,{random.randint(90, 400)}\n" for day in days
    }


def shelve_books(random: Random) -> Scene:
    books = sample_files(random, "books", titles(random, 4))
    shelved = {path.replace("books/", "library/novels/"): text for path, text in books.items()}
    return Scene(local=books | {"books/notes.md": "Not a novel.\n"}, hdfs_after=shelved)


def count_mentions(random: Random) -> Scene:
    books = sample_files(random, "library/novels", titles(random, 4))
    for path in books:
        books[path] += "“Elizabeth!” he cried.\n" * random.randint(1, 40)
        books[path] += "Elizabeth’s letter was for Elizabeth alone.\n" * random.randint(1, 9)
        books[path] += "ELIZABETH\nan Elizabethan house\n"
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
            "That matches only the whole word, but `Elizabethan` contains it too.": [
                str(sum("Elizabeth" in line for line in lines) - len(books))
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
        misprints={
            "`-nl` adds a newline after each file, and these have one already.": spaced,
            "A second run doubles the rows: `>>` adds to a file, where `>` replaces it.": (
                2 * [text.strip() for text in days.values()]
            ),
        },
    )


def longest_file(random: Random) -> Scene:
    # Sorting by name, as text or by disk space each finds another file than the longest.
    spans = ((300, 399), (1000, 1999), (800, 999), (700, 799), (20, 29))
    names = [f"library/novels/{name}.txt" for name in sorted(titles(random, len(spans)))]
    books = {name: "." * random.randint(*span) for name, span in zip(names, spans, strict=True)}
    single = names[1:3]
    rows = [
        f"{len(text)}  {len(text) * (1 if path in single else 3)}  {path}"
        for path, text in books.items()
    ]
    return Scene(
        hdfs=books,
        single_copies=single,
        prints=[rows[1]],
        misprints={
            "The lengths were sorted as text, where `9` comes after `10`. Sort numbers.": [rows[2]],
            "That file takes most disk, with its three copies. The length is column one.": [
                rows[3]
            ],
            "That is the shortest file, or the last by name.": [rows[4]],
        },
    )


def tidy_inbox(random: Random) -> Scene:
    one, two, three = titles(random, 3)
    kept = {f"inbox/{one}.txt": "a\n", "inbox/tmp-prices.csv": "b\n", "desk/draft.tmp": "c\n"}
    kept["inbox/notes-on-tmp"] = "d\n"
    mess = [f"inbox/{one}.tmp", f"inbox/{two}.tmp", f"inbox/old/{three}.txt"]
    return Scene(hdfs=kept | dict.fromkeys(mess, "x\n"), hdfs_after=kept, gone=["inbox/old"])


def staff_only(random: Random) -> Scene:
    days = visits(random)
    modes = {"visits": 0o750} | dict.fromkeys(days, 0o640)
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
    "merge-days": Commands(scene=merge_days, twice=True),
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
        otherwise="Each arrow marked “the bytes” carries the whole file. Give two amounts in MB.",
    ),
    "archive-settings": ConfigFile(file="archive-site.xml", layout=Layout(256 * MB, 2)),
}
