"""Output as HTML with a plain-text twin, so that it reads well saved, or with no front end."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import jinja2
from IPython.display import display
lazy import ipywidgets

from hadooplab.grading import templating
from hadooplab.notebook import links

type Bundle = dict[str, str]


@cache
def _templates() -> jinja2.Environment:
    environment = templating.environment("hadooplab.notebook")
    environment.filters["for_browser"] = links.for_browser
    environment.filters["commas"] = "{:,}".format
    return environment


def html(template: str, **values: Any) -> str:
    return _templates().get_template(f"{template}.html").render(values)


def bundle(template: str, text: str, **values: Any) -> Bundle:
    return {"text/html": html(template, **values), "text/plain": text}


def show(template: str, text: str, **values: Any) -> None:
    display(bundle(template, text, **values), raw=True)


def note(tone: str, heading: str, message: str) -> Bundle:
    """`message` is Markdown."""
    return bundle("note", f"{heading} {message}", tone=tone, heading=heading, message=message)


def show_note(tone: str, heading: str, message: str) -> None:
    display(note(tone, heading, message), raw=True)


def nothing_to_draw(why: str) -> None:
    show_note("not_attempted", "Nothing to draw.", why)


def show_widget(widget: Any, instead: str) -> None:
    """`instead` is for a saved notebook, and for a front end without widgets."""
    display({**widget._repr_mimebundle_(), "text/plain": instead}, raw=True)


def sliders(choices: Mapping[str, tuple[Sequence[Any], Any]], draw: Callable[..., Bundle]) -> None:
    """Each label has its values and the one to start on. The picture is ordinary, saved output."""
    picture = display(draw(*(start for _, start in choices.values())), raw=True, display_id=True)
    controls = [
        ipywidgets.SelectionSlider(
            description=label,
            options=list(values),
            value=start,
            continuous_update=False,
            style={"description_width": "9em"},
            layout={"width": "32em"},
        )
        for label, (values, start) in choices.items()
    ]
    for control in controls:
        control.observe(
            lambda _: picture.update(draw(*(each.value for each in controls)), raw=True), "value"
        )
    instead = f"In JupyterLab, a slider here sets: {', '.join(choices)}."
    show_widget(ipywidgets.VBox(controls), instead)


def offer(actions: Mapping[str, Callable[[], str]], instead: str) -> None:
    """Buttons that each show some HTML. Where widgets cannot run, `instead` says what to type."""
    panel = ipywidgets.HTML()
    buttons = []
    for label, action in actions.items():
        button = ipywidgets.Button(description=label, layout={"width": "auto"})
        button.on_click(lambda _, action=action: setattr(panel, "value", action()))
        buttons.append(button)
    show_widget(ipywidgets.VBox([ipywidgets.HBox(buttons), panel]), instead)
