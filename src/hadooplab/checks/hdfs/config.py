"""Kinds whose answer is a Hadoop settings file."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from posixpath import normpath
from random import Random
from xml.etree import ElementTree

from hadooplab.checks.cells import Answer, file_text
from hadooplab.checks.kind import Kind
from hadooplab.checks.shell.scene import Layout, Scene
from hadooplab.checks.verdict import NotYet, block, code, prose
from hadooplab.checks.workspace import Workspace

_SECONDS = 30
_INCLUDE = "{http://www.w3.org/2001/XInclude}include"
_SHAPE = "Each setting needs its own `<property>`, with one `<name>` and one `<value>`."


@dataclass(frozen=True, kw_only=True)
class ConfigFile(Kind):
    """Judged by how HDFS stores a file when it is given these settings."""

    label = "config"
    services = ("hdfs",)

    file: str
    layout: Layout

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        text = file_text(answer, self.file)
        _hadoop_xml(text)
        files = {"trial.txt": f"{random.random()}\n"}
        workspace.write({self.file: text, **files})
        put = ["hdfs", "dfs", "-conf", self.file, "-put", "trial.txt"]
        if (outcome := workspace.run(put, seconds=_SECONDS)).code:
            errors, *notes = outcome.stderr.split("\nhadooplab: ")
            said = [line for line in errors.splitlines() if "put: " in line] or errors.splitlines()
            raise NotYet(block("Hadoop refused your settings:", said[:1]), *map(prose, notes))
        try:
            Scene(hdfs_after=files, layouts={"trial.txt": self.layout}).judge("", workspace)
        except NotYet as fault:
            raise NotYet("The check uploaded a file with your settings.", *fault.args) from None
        return "With your settings, HDFS stored a file just as asked."


@dataclass(frozen=True, kw_only=True)
class Settings(Kind):
    """Judged by the values that it sets."""

    label = "config"

    file: str
    values: Mapping[str, str]
    """A list is written with commas, and its order is free."""
    includes: bool = False

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        root = _hadoop_xml(file_text(answer, self.file))
        if self.includes and root.find(_INCLUDE) is None:
            raise NotYet("Keep the `include` line, as it was in the cell.")
        pairs = [(_field(each, "name"), _field(each, "value")) for each in root]
        found = dict(pairs)
        for name, wanted in self.values.items():
            if name not in found:
                near = get_close_matches(name, found.keys() - self.values.keys(), 1)
                typo = (
                    f" Hadoop ignores a name that it does not know, such as {code(near[0])}."
                    if near
                    else ""
                )
                raise NotYet(f"The file does not set {code(name)}.{typo}")
            if _items(found[name]) != _items(wanted):
                repeated = [key for key, _ in pairs].count(name) > 1
                raise NotYet(
                    f"{code(name)} is {code(found[name])}, which is not what the task asks for.",
                    "You set it twice, and only the last counts. A list is one value, with commas."
                    if repeated
                    else "",
                )
        return f"All {len(self.values)} settings are as asked."


def _field(setting: ElementTree.Element, name: str) -> str:
    return (setting.findtext(name) or setting.get(name, "")).strip()


def _items(value: str) -> list[str]:
    return sorted(normpath(item.strip()) for item in value.split(","))


def _hadoop_xml(text: str) -> ElementTree.Element:
    """Refuses text that Hadoop would not read as settings."""
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        line = text.splitlines()[error.position[0] - 1 :][:1]
        cause = "Is every tag closed, and all of it inside `<configuration>`?"
        if "declaration not at start" in str(error):
            cause = "A `<?xml …?>` line must be the file's first, or be left out."
        raise NotYet(
            f"The file is not well-formed XML: {error}. {cause}", block("There it says", line)
        ) from None
    if (root.text or "").strip():
        raise NotYet(f"Hadoop ignores loose text in this file. {_SHAPE}")
    for setting in (each for each in root if each.tag != _INCLUDE):
        tags = [*(child.tag for child in setting), *setting.attrib]
        if setting.tag != "property" or tags.count("name") != 1 or tags.count("value") != 1:
            raise NotYet(_SHAPE)
    return root
