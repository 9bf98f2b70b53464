"""HTML templates in which whatever is printed stays text."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from qmlspec.conformance import words


def template(name: str, **names: object) -> Template:
    """One of this folder's, with these global names."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["lines"] = lambda value: escape(words.printable(value, lines=True))
    environment.globals.update(names)
    return environment.get_template(name)


def _as_text(value: object) -> object:
    """Applied to everything that the template prints, before it is escaped."""
    return value if isinstance(value, Markup) else words.printable(str(value))
