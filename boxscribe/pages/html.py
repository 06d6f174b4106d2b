"""Render a report as one HTML page, whose policy lets it load nothing and run no script but its own."""

import base64
import hashlib
from collections.abc import Callable, Mapping
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from boxscribe.messages import percent

_SHARED = "boxscribe.pages"
_FOLDER = "page"


def render_page(package: str, filters: Mapping[str, Callable[..., object]], **values: object) -> str:
    """Fill `report.html` of the package's folder `page`, with its `report.css` and `browser.js` after the shared ones.

    The template extends `base.html`. Its script finds the value `data` under that name.
    """
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package, _FOLDER), PackageLoader(_SHARED, _FOLDER)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,}".format, "percent": percent, "sha256": _sha256, **filters}
    return environment.get_template("report.html").render(
        style=_read(_SHARED, "base.css") + _read(package, "report.css"),
        script=_read(_SHARED, "base.js") + _read(package, "browser.js"),
        **values,
    )


def _read(package: str, name: str) -> str:
    return (files(package) / _FOLDER / name).read_text(encoding="utf-8")


def _sha256(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
