"""For each engine, commands that store a numbered item, and that list the items which it holds."""

import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import count

ITEM = re.compile(r"item-\d+-end")
KAFKA = "--bootstrap-server $KAFKA_BROKER --topic items"
_SEED = "echo seed | hdfs dfs -put -f - seed.txt"
# Readers of a job's output go by its _SUCCESS file.
_FINISHED = (
    "for flag in $(hdfs dfs -ls -C '{0}-*/_SUCCESS'); do hdfs dfs -cat ${{flag%/*}}/part*; done"
)


@dataclass(frozen=True)
class Store:
    service: str
    create: str
    write: str
    """Of the item $item, which must then be listed whole, and once."""
    read: str


STORES = {
    "hdfs": Store(
        "hdfs",
        "hdfs dfs -mkdir -p items",
        "(seq 200000; echo $item) | hdfs dfs -D dfs.blocksize=1m -put - items/$item",
        # An upload that was cut off keeps the name that marks it so.
        "hdfs dfs -cat 'items/item-*-end' | awk 'NR % 200001 == 0'",
    ),
    "job": Store(
        "yarn",
        _SEED,
        'mapred streaming -input seed.txt -output job-$item -mapper "sed s/seed/$item/"',
        _FINISHED.format("job"),
    ),
    "hive": Store(
        "hive",
        "hive -e 'CREATE TABLE IF NOT EXISTS items (name STRING)'",
        "hive -e \"INSERT INTO items VALUES ('$item')\"",
        "hive -e 'SELECT name FROM items'",
    ),
    "pig": Store(
        "pig",
        _SEED,
        "pig -e \"a = LOAD 'seed.txt'; b = FOREACH a GENERATE '$item'; STORE b INTO 'pig-$item';\"",
        _FINISHED.format("pig"),
    ),
    "mysql": Store(
        "mysql",
        "mysql -e 'CREATE TABLE IF NOT EXISTS items (name TEXT)'",
        "mysql -e \"INSERT INTO items VALUES ('$item')\"",
        "mysql -Ne 'SELECT name FROM items'",
    ),
    "kafka": Store(
        "kafka",
        f"kafka-topics.sh {KAFKA} --create --if-not-exists",
        f"echo $item | kafka-console-producer.sh {KAFKA} --sync",
        f"count=$(kafka-get-offsets.sh {KAFKA})\n"
        f"kafka-console-consumer.sh {KAFKA} --from-beginning --max-messages ${{count##*:}}",
    ),
    "hbase": Store(
        "hbase",
        "echo \"create 'items', 'f' unless exists 'items'\" | hbase shell -n",
        "echo \"put 'items', '$item', 'f:seen', 'yes'\" | hbase shell -n",
        "echo \"scan 'items'\" | hbase shell -n",
    ),
    "aws": Store(
        "aws",
        "aws s3 mb s3://items",
        "echo $item | aws s3 cp - s3://items/$item",
        "rm -rf got; aws s3 cp --recursive s3://items got >&2; cat got/*",
    ),
}


def seconds_for(action):
    began = time.monotonic()
    action()
    return time.monotonic() - began


class Ledger:
    """What each store has acknowledged, and what it was only asked to take."""

    def __init__(self, lab):
        self.lab = lab
        self.numbers = count()
        self.seconds = {}
        self.forget()

    def forget(self):
        self.acknowledged, self.asked = defaultdict(set), defaultdict(set)

    def script(self, name, times):
        items = [f"item-{next(self.numbers)}-end" for _ in range(times)]
        self.asked[name].update(items)
        return f"for item in {' '.join(items)}; do ({STORES[name].write}) >&2; echo $item; done"

    def note(self, name, output):
        self.acknowledged[name].update(ITEM.findall(output))

    def write(self, name):
        if not self.acknowledged[name]:
            self.lab.sh(STORES[name].create)
        self.note(name, self.lab.sh(self.script(name, 1)).stdout)

    def audit(self, name):
        self.write(name)
        held = Counter(ITEM.findall(self.lab.sh(STORES[name].read).stdout))
        assert self.acknowledged[name] <= held.keys() <= self.asked[name]
        assert set(held.values()) == {1}

    def usual_seconds(self, what, action):
        if what not in self.seconds:
            self.seconds[what] = seconds_for(action)
        return self.seconds[what]
