"""Where Spark's files are in the cache. All paths are known before anything is fetched."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hadooplab.sandbox.packages import Package
from hadooplab.sandbox.places import Places, short_hash
from hadooplab.sandbox.records import Engine

_HERE = Path(__file__).parent
_OPENED = (
    *("java.lang", "java.lang.invoke", "java.lang.reflect", "java.io", "java.net", "java.nio"),
    *("java.util", "java.util.concurrent", "java.util.concurrent.atomic", "jdk.internal.ref"),
    *("sun.nio.ch", "sun.nio.cs", "sun.util.calendar"),
)

# The heap grows only as needed, and shrinks again.
LEAN = ("-Xms64m", "-Xmn40m", "-XX:MinHeapFreeRatio=15", "-XX:MaxHeapFreeRatio=30")
# A cache is used only if the class path begins as in training, and the module options are the same.
JAVA_SCRIPT = """\
#!/bin/sh
if [ "$4" = org.apache.spark.launcher.Main ]; then
    shift 3
    exec {java} -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmx128m -cp {launcher} "$@"
fi
ours=1
for word do
    shift
    case $ours$previous$word in
        1-cp) previous=' '; continue ;;
        '1 '*) previous= CLASSPATH=$word; continue ;;
        1--add-opens=* | 1--add-modules=* | 1--enable-native-access=*) continue ;;
        1org.apache.spark.*) ours=0 ;;
    esac
    set -- "$@" "$word"
done
LC_ALL=C.UTF-8 exec {java} {options} -Djava.io.tmpdir="${{TMPDIR:-/tmp}}" {class_path} "$@"
"""

PYSPARK = Package("Spark", requirements=_HERE / "requirements.txt", recipe="trimmed")
WORKOUT = _HERE / "workout.py"
ROLE = "driver"
JVM = Engine(
    name="spark",
    lock=_HERE / "jars.lock",
    glue=_HERE / "java",
    # Spark's own, but for the vector module, with which no start-up cache can be made.
    java_flags=(
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED),
        "--add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED",
        "--enable-native-access=ALL-UNNAMED",
        "--sun-misc-unsafe-memory-access=allow",
    ),
    patches={ROLE: ()},
    services=(),
    configure=lambda site: None,
    commands=(),
    launcher="",
    workout="",
)
"""Not an add-on: it only describes Spark's JVMs to the code that builds glue and caches."""


@dataclass(frozen=True)
class Installation:
    packages: Path
    """For sys.path."""
    current: Path
    """A link to the build for this JDK, whose name is not known until that has been fetched."""

    @classmethod
    def locate(cls, places: Places) -> Installation:
        packages = PYSPARK.folder(places)
        name = f"current-spark-{short_hash(packages.name, _recipe())}"
        return cls(packages, places.plain_cache / "builds" / name)

    @property
    def home(self) -> Path:
        return self.packages / "pyspark"


def java_home(build: Path, *, networked: bool) -> Path:
    """Its `java` adds the start-up cache and the agent to whatever Spark asks for."""
    return build / ("networked" if networked else "alone")


@cache
def _recipe() -> str:
    """What goes into a build, beside all that `Runtime` takes into account."""
    return short_hash(LEAN, JAVA_SCRIPT, WORKOUT.read_text())
