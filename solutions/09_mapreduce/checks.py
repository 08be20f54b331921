import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from random import Random

from hadooplab.checks import (
    Commands,
    Job,
    LeanMapper,
    Mapper,
    Prediction,
    Reducer,
    Scene,
    Shell,
    by_key,
)
from hadooplab.datasets.books import invented_word, passage, sample_files

type Lines = Sequence[str]


def words(lines: Iterable[str]) -> list[str]:
    text = " ".join(lines).lower()
    return "".join(letter if "a" <= letter <= "z" else " " for letter in text).split()


def ones(keys: Iterable[object]) -> list[str]:
    return [f"{key}\t1" for key in keys]


def table(counts: Iterable[tuple[str, int]]) -> list[str]:
    return [f"{word}\t{count}" for word, count in counts]


def prose(random: Random) -> list[str]:
    """A passage, and one of each awkward kind of line, whatever the passage holds."""
    word = invented_word(random)
    awkward = [
        f"“{word.title()}, {word}!” it’s _very_ odd--the 2nd café_door.",
        "",
        f"{word}.",
        "   *  *  *",
        "1813.",
        f"  {word * 2} a stop pots tops spots to too ad bc",
    ]
    return [*awkward, *passage(random, 60)]


def counts_to_sum(random: Random) -> list[str]:
    keys = ["ant", "bee", *(invented_word(random) for _ in range(12))]
    return [f"{key}\t{random.randint(2, 30)}" for key in keys for _ in range(random.randint(2, 5))]


def running_totals(lines: Lines) -> Iterable[str]:
    total = 0
    for word, subtotal in (line.split("\t") for line in by_key(summed)(lines)):
        total += int(subtotal)
        yield f"{word}\t{total}"


def summed(key: str, values: list[str]) -> int:
    return sum(map(int, values))


def unseen_books(random: Random) -> dict[str, str]:
    books = sample_files(random, "books", [f"{invented_word(random)}-{n}" for n in range(2)])
    word = invented_word(random)
    return {path: f"{text}{word} {word[::-1]} listen silent\n" for path, text in books.items()}


def word_counts(books: dict[str, str]) -> list[str]:
    return table(sorted(Counter(words(books.values())).items()))


def pipe_rehearsal(random: Random) -> Scene:
    books = unseen_books(random)
    mapped = ones(words(text for _, text in sorted(books.items())))
    return Scene(
        local=books,
        local_after={"counts.tsv": "\n".join(word_counts(books))},
        misprints={
            "Nothing sorted the records, so the reducer met each word in many places.": list(
                by_key(summed)(mapped)
            ),
            "The records were never reduced.": sorted(mapped),
            "A second run doubles the file: `>>` adds to it.": 2 * word_counts(books),
        },
    )


def word_count_job(random: Random) -> Scene:
    books = unseen_books(random)
    return Scene(
        hdfs=books,
        prints=word_counts(books),
        misprints={
            "No reducer added the records up. Is `-reducer` missing?": sorted(
                ones(words(books.values()))
            )
        },
    )


def top_words(random: Random) -> Scene:
    # No ties, and counts of one to four digits, so that text order differs.
    counts = [n for digits in range(4) for n in random.sample(range(10**digits, 9 * 10**digits), 6)]
    random.shuffle(counts)
    keys = sorted(f"{invented_word(random)}{letter}" for letter in "abcdefghijklmnopqrstuvwx")
    rows = list(zip(keys, counts, strict=True))
    ranked = sorted(rows, key=lambda row: -row[1])
    parts = {f"counts/part-0000{n}": "\n".join(table(rows[n::2])) + "\n" for n in range(2)}
    as_text = sorted(rows, key=lambda row: str(row[1]), reverse=True)
    by_word = "These are sorted by word, as Hadoop left them: it sorts keys, never values."
    return Scene(
        hdfs=parts | {"counts/_SUCCESS": ""},
        prints=table(ranked[:10]),
        misprints={
            "The counts were sorted as text, where `9` beats `10`. Sort them as numbers.": table(
                as_text[:10]
            ),
            by_word: table(rows[::2][:10]),
            "You sorted by the first column, the word. The count is the second.": table(
                rows[::-1][:10]
            ),
            "Those are the lowest counts. Put `r`, for reverse, on the key: `-k2,2nr`.": table(
                ranked[::-1][:10]
            ),
            "That reads only the first part. With more reducers there are more: `part-*`.": table(
                sorted(rows[::2], key=lambda row: -row[1])[:10]
            ),
        },
    )


def anagram_job(random: Random) -> Scene:
    books = unseen_books(random)
    sets = defaultdict(set)
    for word in words(books.values()):
        sets[frozenset(Counter(word).items())].add(word)
    return Scene(
        hdfs=books | {"anagrams/part-00000": "stale\t1\n"},
        prints=sorted(f"{len(s)}\t{' '.join(sorted(s))}" for s in sets.values() if len(s) > 1),
    )


def lengths_in_hadoops_order(records: Lines) -> Lines:
    """Any padding will do, so keep the numbers, and the place that each gets in the shuffle."""
    if not all(re.fullmatch(r" *[0-9]{1,30}\t1", record) for record in records):
        return records
    places = sorted(set(records))
    return [f"{int(record[:-2])}\tplace {places.index(record)}" for record in records]


def groups(records: Lines) -> Lines:
    """Any key will do, so name each key after the words that it brings together."""
    if not all(record.count("\t") == 1 for record in records):
        return records
    pairs = [record.split("\t") for record in records]
    together = defaultdict(set)
    for key, word in pairs:
        together[key].add(word)
    return [f"{'+'.join(sorted(together[key]))}\t{word}" for key, word in pairs]


def keyed(lines: Lines, key: Callable[[str], object]) -> list[str]:
    return [f"{key(word)}\t{word}" for word in words(lines)]


WORD_COUNT = ("mapper.py", "reducer.py")

EXERCISES = {
    "word-mapper": Mapper(
        file="mapper.py",
        inputs=prose,
        expected=lambda lines: ones(words(lines)),
        mistakes={
            "Punctuation sticks to your words, so `cat` and `cat,` would be counted apart. "
            "A word is a run of the letters a to z.": (
                lambda lines: ones(" ".join(lines).lower().split())
            ),
            "You split at spaces, so capitals and punctuation stay in your words. "
            "A word is a run of the letters a to z, after lower-casing.": (
                lambda lines: ones(" ".join(lines).split())
            ),
            "Capital letters are dropped from your words. Lower-case the line first.": (
                lambda lines: ones(re.findall("[a-z]+", " ".join(lines)))
            ),
            "`The` and `the` would be counted apart. Lower-case the line first.": (
                lambda lines: ones(re.findall("[A-Za-z]+", " ".join(lines)))
            ),
            r"`\w` also matches digits, `_` and accented letters. A word here has only a to z.": (
                lambda lines: ones(re.findall(r"\w+", " ".join(lines).lower()))
            ),
            "A word that occurs twice in a line needs two records.": (
                lambda lines: [one for line in lines for one in ones(set(words([line])))]
            ),
            "You count in the mapper. Here, print a 1 each time and leave adding to the reducer.": (
                lambda lines: table(Counter(words(lines)).items())
            ),
        },
    ),
    "key-order": Prediction(
        expected=["100", "25", "9", "Zebra", "apple"],
        mistakes=[
            (
                ["9", "25", "100", *letters],
                "Hadoop does not know that these are numbers. It sorts keys as text, so it "
                "compares `9` with the `1` of `100`.",
            )
            for letters in (["Zebra", "apple"], ["apple", "Zebra"])
        ]
        + [
            (
                ["100", "25", "9", "apple", "Zebra"],
                "The numbers are right. But this is byte order, not a dictionary's: where do "
                "capitals go?",
            )
        ],
        otherwise="Keep all five keys, and compare their first characters as the text above says.",
    ),
    "sum-reducer": Reducer(
        file="reducer.py",
        inputs=counts_to_sum,
        expected=by_key(summed),
        constant_memory=True,
        mistakes={
            "You count the lines, but a value is not always 1. Add up the values.": by_key(
                lambda key, values: len(values)
            ),
            "One key's total runs on into the next. Start again when the key changes.": (
                running_totals
            ),
            "You join the values as text. Turn each into a number with `int`.": by_key(
                lambda key, values: "".join(values)
            ),
            "The first value of each key is lost. The line that brings a new key counts too.": (
                by_key(lambda key, values: summed(key, values[1:]))
            ),
        },
    ),
    "pipe-rehearsal": Shell(scene=pipe_rehearsal, twice=True, builds_on=WORD_COUNT),
    "word-count-job": Job(scene=word_count_job, output="counts", twice=True, builds_on=WORD_COUNT),
    "top-words": Commands(scene=top_words),
    "first-words": Mapper(
        file="openers.py",
        inputs=prose,
        expected=lambda lines: ones(word for line in lines for word in words([line])[:1]),
        mistakes={
            "A line without words should give no record at all.": (
                lambda lines: ones("".join(words([line])[:1]) for line in lines)
            ),
            "Your mapper stops at the first line without words. It should go on to the next.": (
                lambda lines: ones(
                    words([line])[0] for line in takewhile(lambda line: words([line]), lines)
                )
            ),
        },
    ),
    "length-mapper": Mapper(
        file="lengths.py",
        inputs=prose,
        expected=lambda lines: ones(f"{len(word):02}" for word in words(lines)),
        normalise=lengths_in_hadoops_order,
        otherwise="Each key must be a word's length in digits, and sort as text in numeric order.",
        mistakes={
            "The lengths are right, but Hadoop sorts keys as text: `10` can come before `9`.": (
                lambda lines: ones(map(len, words(lines)))
            ),
        },
    ),
    "anagram-mapper": Mapper(
        file="anagram_mapper.py",
        inputs=prose,
        expected=lambda lines: keyed(lines, lambda word: "".join(sorted(word))),
        normalise=groups,
        otherwise="Your values are right. But anagrams, and only anagrams, must share a key.",
        mistakes={
            "Anagrams get different keys, so they would never meet.": (
                lambda lines: keyed(lines, str)
            ),
            "Your key forgets how often a letter occurs, so words such as `to` and `too` meet.": (
                lambda lines: keyed(lines, lambda word: "".join(sorted(set(word))))
            ),
            "Your key is only the length, so words with different letters meet.": (
                lambda lines: keyed(lines, len)
            ),
        },
    ),
    "anagram-job": Job(
        scene=anagram_job,
        output="anagrams",
        reducers=2,
        builds_on=("anagram_mapper.py", "anagram_reducer.py"),
    ),
    "lean-mapper": LeanMapper(
        file="lean_mapper.py",
        # The same passage for everyone, so that luck never decides a close result.
        inputs=lambda random: [*passage(Random(1), 5000), invented_word(random)],
        expected=lambda lines: ones(words(lines)),
        max_share=0.25,
        points=0,
    ),
}
