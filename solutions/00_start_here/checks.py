from random import Random

from hadooplab.checks import Commands, Function, Scene
from hadooplab.datasets.books import sample_files


def first_file(random: Random) -> Scene:
    books = sample_files(random, "books", ["alice-in-wonderland", "frankenstein", "emma"])
    there = {"welcome/alice-in-wonderland.txt": books["books/alice-in-wonderland.txt"]}
    added = {"welcome/frankenstein.txt": books["books/frankenstein.txt"]}
    return Scene(local=books, hdfs=there, hdfs_after=there | added)


def hours(terabytes: float) -> float:
    return terabytes * 1e12 / 200e6 / 60 / 60


EXERCISES = {
    "many-disks": Function(
        name="hours_to_read",
        cases=lambda random: [
            (36, 2),
            (36, 1),
            *((random.randint(1, 900), random.randint(3, 2000)) for _ in range(8)),
        ],
        expected=lambda terabytes, disks: hours(terabytes / disks),
        mistakes={
            "More disks make your time longer. They should share the work.": (
                lambda terabytes, disks: hours(terabytes * disks)
            ),
            "Your function still ignores `disks`.": lambda terabytes, disks: hours(terabytes),
            "That is the time in seconds. An hour has 3600 of them.": (
                lambda terabytes, disks: hours(terabytes / disks) * 3600
            ),
        },
    ),
    "usable-space": Function(
        name="usable_terabytes",
        cases=lambda random: [
            (10, 12),
            (4, 1),
            *((random.randint(3, 900), random.randint(1, 24)) for _ in range(8)),
        ],
        expected=lambda machines, each: machines * each / 3,
        mistakes={
            "Your copies still add space. They should use it up.": lambda m, each: m * each * 3,
            "That is the size of the disks, but each file is stored three times.": (
                lambda machines, each: machines * each
            ),
            "`//` rounds down. Use `/`, which keeps the fraction.": lambda m, each: m * each // 3,
        },
    ),
    "first-file": Commands(scene=first_file),
}
