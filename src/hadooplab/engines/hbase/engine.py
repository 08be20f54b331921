"""HBase as a record for the sandbox: one add-on JVM with the servers, the shell and Phoenix."""

from pathlib import Path

from hadooplab.engines.hadoop.engine import EVERY_JVM, HADOOP
from hadooplab.engines.hbase import settings
from hadooplab.sandbox.records import CLIENT, Daemon, Engine, Instance, JavaCommand, Service, Site

_HERE = Path(__file__).parent
_PORTS = {"zookeeper": 2181, "master": 16000, "regionserver": 16020}
_VIEW_CHECK = (
    "org.apache.phoenix.compile.CreateTableCompiler verifyIfAnyParentHasIndexesAndViewExtendsPk"
)

_WORKOUT = """
hbase shell -n <<'EOF'
create 't', {NAME => 'f', VERSIONS => 2}
put 't', 'r', 'f:a', 'x'
incr 't', 'r', 'f:n'
flush 't'
get 't', 'r'
scan 't', {ROWPREFIXFILTER => 'r'}
EOF
python -c "
from hadooplab.engines.hbase import phoenix
db = phoenix.connect()
db.execute('CREATE TABLE p (k VARCHAR PRIMARY KEY, t TIMESTAMP, n INTEGER)')
db.execute('CREATE INDEX i ON p (n)')
db.executemany('UPSERT INTO p VALUES (?, NOW(), ?)', [('a', 1), ('b', 2)])
db.execute('SELECT n, COUNT(*), MAX(t) FROM p GROUP BY n ORDER BY 2')
db.execute('DROP TABLE p')"
"""


def _start(site: Site, instance: Instance) -> list[JavaCommand]:
    return [["hadooplab.hbase.Server", "hbase"]]


ENGINE = Engine(
    name="hbase",
    spelling="HBase",
    base=HADOOP,
    lock=_HERE / "jars.lock",
    glue=_HERE / "java",
    java_flags=(
        *HADOOP.java_flags,
        "--add-opens=java.base/java.nio=ALL-UNNAMED",
        "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
        "-Duser.timezone=UTC",  # else Phoenix shifts dates between SQL text and parameters
        "-Djruby.compile.mode=OFF",
        "-Djruby.native.enabled=false",  # natively, Ruby would write to the JVM's own output
    ),
    patches={"host": (*EVERY_JVM, f"{_VIEW_CHECK} gate hadooplab.hbase.Patches")},
    heap_mb=(256, 512),
    services=(Service("hbase", (Daemon("hbase", _PORTS, _start, CLIENT),), needs=("hdfs",)),),
    configure=settings.configure,
    commands=("hbase",),
    launcher="hadooplab.engines.hbase.launcher",
    workout=_WORKOUT,
)
