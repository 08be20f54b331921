"""Output as HTML with a plain-text twin, so that it reads well saved, or with no front end."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import jinja2
from IPython.display import display
from markdown_it import MarkdownIt
from markupsafe import Markup
lazy import ipywidgets

from hadooplab.notebook import links


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hadooplab.notebook"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    markdown = MarkdownIt("commonmark", {"html": False}).disable(["image", "link", "autolink"])
    environment.filters["markdown"] = lambda text: Markup(markdown.render(text))
    environment.filters["for_browser"] = links.for_browser
    environment.filters["commas"] = "{:,}".format
    return environment


def html(template: str, **values: Any) -> str:
    return _templates().get_template(f"{template}.html").render(values)


def bundle(template: str, text: str, **values: Any) -> dict[str, str]:
    return {"text/html": html(template, **values), "text/plain": text}


def show(template: str, text: str, **values: Any) -> None:
    display(bundle(template, text, **values), raw=True)


def note(tone: str, heading: str, message: str) -> dict[str, str]:
    """`message` is Markdown."""
    return bundle("note", f"{heading} {message}", tone=tone, heading=heading, message=message)


def offer(actions: Mapping[str, Callable[[], str]], instead: str) -> None:
    """Buttons that each show some HTML. Where widgets cannot run, `instead` says what to type."""
    panel = ipywidgets.HTML()
    buttons = []
    for label, action in actions.items():
        button = ipywidgets.Button(description=label, layout={"width": "auto"})
        button.on_click(lambda _, action=action: setattr(panel, "value", action()))
        buttons.append(button)
    widget = ipywidgets.VBox([ipywidgets.HBox(buttons), panel])
    display({**widget._repr_mimebundle_(), "text/plain": instead}, raw=True)
