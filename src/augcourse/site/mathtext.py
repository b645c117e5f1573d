"""A Sphinx extension that renders formulas with Matplotlib, as MathJax would need another host."""

import base64
import html
import io
from typing import Any

from docutils import nodes
from matplotlib import rc_context
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image
from sphinx.application import Sphinx

FONT_SIZE_POINTS = 12


def _visit_math(writer: Any, node: nodes.Element) -> None:
    svg, tex = io.BytesIO(), " ".join(node.astext().split())
    with rc_context({"savefig.transparent": True}):
        depth = math_to_image(f"${tex}$", svg, FontProperties(size=FONT_SIZE_POINTS), format="svg")
    image = (
        f'<img class="maths" alt="{html.escape(tex)}" style="vertical-align: {-depth:.1f}pt" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}">'
    )
    writer.body.append(image if isinstance(node, nodes.math) else f'<p class="maths">{image}</p>')
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    """Register the HTML math renderer "mathtext" with `app`. Sphinx calls this."""
    app.add_html_math_renderer("mathtext", (_visit_math, None), (_visit_math, None))
