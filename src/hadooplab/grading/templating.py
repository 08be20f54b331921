"""HTML templates in which anybody's text, and a verdict's Markdown, stay harmless."""

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable(["image", "link", "autolink"])


def markdown(text: str) -> Markup:
    return Markup(MARKDOWN.render(text))


def environment(package: str) -> jinja2.Environment:
    """For the templates in that package's templates/ folder."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["markdown"] = markdown
    return templates
