"""A text alternative for each Matplotlib chart. JupyterLab gives an image output none."""

import base64
from collections.abc import Iterator
from typing import Any

from IPython.core.pylabtools import print_figure
from markupsafe import Markup

_IMAGE = Markup('<img alt="{}" style="max-width: 100%" src="data:image/png;base64,{}">')
_MOST_SERIES = 10


def install(shell: Any) -> None:
    # Not the formatter of text/html, which Matplotlib clears as it draws its first chart.
    bundles = shell.display_formatter.mimebundle_formatter
    bundles.for_type_by_name("matplotlib.figure", "Figure", _labelled)


def describe(figure: Any) -> str:
    """Its titles and labels, and the range of each line or set of bars."""
    return " ".join(f"{part}." for axes in figure.axes for part in _parts(axes))


def _labelled(figure: Any) -> dict[str, str]:
    if image := print_figure(figure):
        return {"text/html": _IMAGE.format(describe(figure), base64.b64encode(image).decode())}
    return {}


def _parts(axes: Any) -> Iterator[str]:
    yield f"Chart: {axes.get_title()}" if axes.get_title() else "Chart"
    for direction, label in (("Across", axes.get_xlabel()), ("Up", axes.get_ylabel())):
        if label:
            yield f"{direction}: {label}"
    series = [(line, line.get_xydata()[:, 1]) for line in axes.lines]
    series += [(bars, getattr(bars, "datavalues", None)) for bars in axes.containers]
    for drawn, values in series[:_MOST_SERIES]:
        if values is not None and values.dtype.kind in "iuf" and (values == values).any():
            known = values[values == values]  # NaN differs from itself
            label = str(drawn.get_label())
            name = "Values" if label.startswith("_") else label
            yield f"{name}: from {known.min():,.6g} to {known.max():,.6g}"
