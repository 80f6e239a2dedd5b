"""What the report's pictures share. They are made without pyplot, so no display is needed."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from mdp_expert_selector.errors import printable

STYLE: Any = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.borderaxespad": 0,
    "legend.columnspacing": 1,
    "legend.labelspacing": 0.2,
    "svg.fonttype": "none",
    "text.usetex": False,
}


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), dpi=150, constrained_layout=True)


def literal(text: str) -> str:
    """A user's text, which Matplotlib must not take for a formula."""
    return printable(text).replace("$", r"\$")


def picture(draw: Callable[..., Figure], *arguments: Any) -> str:
    """A drawing as the `src` of an image."""
    file = io.BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # The browser has the glyphs that we lack.
        draw(*arguments).savefig(file, format="svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"
