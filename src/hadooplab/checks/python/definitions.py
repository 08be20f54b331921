"""The imports, definitions and constants that a Python answer takes from other cells."""

import ast
import re
import symtable
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from textwrap import dedent

from hadooplab.checks.cells import Answer, Cell

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BINDINGS = (*_DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign, ast.AugAssign)
_IPYTHON_LINE = re.compile(r"(?m)^([ \t]*)(?:\w+ *= *)?(?:%{1,2}[a-z]|![^=]).*")


def plain_python(text: str) -> str:
    """Without IPython's `%magic` and `!command` lines, and with the same line numbers."""
    if _parse(text) is not None:
        return text
    return _IPYTHON_LINE.sub(r"\1pass", dedent(text))


def needed_by(answer: Answer) -> list[str]:
    """Only what the answer uses, directly or not, so that no unrelated cell can fail it.

    A name means what it meant when the answer ran. Later cells fill in only what was missing.
    """
    earlier = [node for text in answer.before for node in _statements(text)]
    later = [node for text in answer.after for node in _statements(text)]
    everything = earlier + later
    chosen: set[int] = set()
    places: dict[str, list[int]] = defaultdict(list)
    for at, node in enumerate(everything):
        for name in _bound(node):
            places[name].append(at)

    def include(node: ast.AST, position: int) -> None:
        # A function's body looks names up when it is called, not where it stands.
        limit = len(earlier) if isinstance(node, _DEFINITIONS) else position
        for name in _names(node):
            binders = places[name]
            nearest = [at for at in binders if at < limit][-1:] or binders[:1]
            partial = [at for at in binders if at < limit and _imports_a_part(everything[at])]
            for at in {*nearest, *partial} - chosen:
                chosen.add(at)
                include(everything[at], at)

    if tree := _parse(plain_python(answer.text)):
        include(tree, len(earlier))
    return [ast.unparse(everything[at]) for at in sorted(chosen)]


def outside_variables(answer: Answer, function: str) -> list[str]:
    """The notebook's variables that a function reads. A name in capitals is meant as a constant."""
    own = _symbols(answer.text)
    bodies = [each for each in own.get_children() if each.get_name() == function]
    variables = {
        symbol.get_name()
        for table in (own, *map(_symbols, answer.before))
        for symbol in table.get_symbols()
        if symbol.is_assigned() and not symbol.is_namespace()
    }
    read = {name for body in bodies for name in _globals(body)}
    return sorted(name for name in read & variables if not name.isupper())


def _symbols(text: str) -> symtable.SymbolTable:
    source = plain_python(text) if Cell.parse(text).is_python else ""
    try:
        with warnings.catch_warnings(action="ignore"):
            return symtable.symtable(source, "cell", "exec")
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return symtable.symtable("", "cell", "exec")


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
    for child in table.get_children():
        yield from _globals(child)


@lru_cache(256)  # every exercise of a notebook asks about the same cells
def _statements(text: str) -> list[ast.stmt]:
    tree = _parse(plain_python(text)) if Cell.parse(text).is_python else None
    return [node for node in tree.body if isinstance(node, _BINDINGS)] if tree else []


def _parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None


def _names(node: ast.AST) -> set[str]:
    """Those that it reads from outside; "*" stands for whatever a star import brings."""
    loaded = {"*"}
    for child in ast.iter_child_nodes(node):
        loaded |= _names(child)
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        loaded.add(node.id)
    if isinstance(node, ast.AugAssign):
        loaded.update(_bound(node))
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        loaded -= {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        loaded |= _names(node.args)  # as in `def keep(words, stop=stop)`
    return loaded


def _imports_a_part(node: ast.stmt) -> bool:
    """`import urllib.error` adds to `import urllib.request`, and does not replace it."""
    aliases = node.names if isinstance(node, ast.Import) else []
    return any("." in each.name and not each.asname for each in aliases)


@lru_cache(4096)
def _bound(node: ast.stmt) -> frozenset[str]:
    if isinstance(node, _DEFINITIONS):
        return frozenset([node.name])
    if isinstance(node, ast.Import | ast.ImportFrom):
        return frozenset((alias.asname or alias.name).partition(".")[0] for alias in node.names)
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return frozenset(each.id for each in names if isinstance(each.ctx, ast.Store))
