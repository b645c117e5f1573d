"""Sphinx's configuration. A build copies this directory and writes the pages into the copy."""

import inspect
from typing import Any

project = html_title = "augcourse"
language = "en"
extensions = [
    *("myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.githubpages"),
    "augcourse.site.mathtext",
]
exclude_patterns = ["extra"]

myst_enable_extensions = ["colon_fence", "dollarmath", "strikethrough"]
myst_heading_anchors = 3
# It would convert the "--" of an option to a dash, and the "..." of a blank answer to an ellipsis.
smartquotes = False
nb_execution_mode = "off"
nb_merge_streams = True

# Docstrings put code in single backticks, and state shapes and dtypes in place of annotations.
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
napoleon_attr_annotations = add_module_names = False

html_theme = "furo"
_BRAND_VARIABLES = ("color-brand-primary", "color-brand-content", "color-brand-visited")
html_theme_options = {
    "top_of_page_buttons": [],
    "light_css_variables": dict.fromkeys(_BRAND_VARIABLES, "#0065a0"),
    "dark_css_variables": dict.fromkeys(_BRAND_VARIABLES, "#56b4e9"),
}
pygments_style = "a11y-light"
pygments_dark_style = "a11y-dark"
html_math_renderer = "mathtext"
html_static_path = ["static"]
html_extra_path = ["extra"]
html_css_files = [("course.css", {"priority": 900})]
html_js_files = ["course.js"]
html_copy_source = html_show_copyright = html_use_index = html_domain_indices = False


def _skip_field(_app: Any, _scope: str, _name: str, member: Any, *_: Any) -> bool | None:
    """Skip a named tuple's fields, whose own docstrings are only "Alias for field number N"."""
    return True if inspect.isdatadescriptor(member) and not isinstance(member, property) else None


def setup(app: Any) -> None:
    """Register the event handlers with `app`. Sphinx calls this."""
    app.connect("autodoc-skip-member", _skip_field)
