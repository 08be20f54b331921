"""A verdict's Markdown, as it should read in a terminal."""

import sys
import textwrap

import click
from markdown_it.tree import SyntaxTreeNode

from hadooplab.grading.templating import MARKDOWN


def plain(markdown: str) -> str:
    """Lines are never wrapped and tabs are kept, since the learner's output is often the point."""
    return _text(SyntaxTreeNode(MARKDOWN.parse(markdown))).strip("\n")


def _text(node: SyntaxTreeNode) -> str:
    inner = "".join(map(_text, node.children))
    match node.type:
        case "text":
            return node.content
        case "code_inline":
            coloured = sys.stdout.isatty()
            return click.style(node.content, fg="cyan") if coloured else f"‘{node.content}’"
        case "softbreak" | "hardbreak":
            return "\n"
        case "fence" | "code_block":
            return textwrap.indent(node.content, "    ")
        case "paragraph" | "heading":
            return f"{inner}\n"
        case "list_item":
            return f"{node.info}{node.markup} {inner}"
    return inner
