"""Rewriting Markdown links between notebooks as links between pages."""

import re
from collections.abc import Collection

LINK_DEFINITION = re.compile(r"^\[(\w+)\]: (\S+)$", re.MULTILINE)
REFERENCE_LINK = re.compile(r"\]\[(\w+)\]")
NOTEBOOK_LINK = re.compile(r"\[([^\[\]]+)\]\((?:[\w.]+/)*(\w+)\.ipynb(#[^)]*)?\)")


def rewrite_links(markdown: str, pages: Collection[str]) -> str:
    """Inline reference-style links, and point links to notebooks at their pages.

    Args:
        markdown: The text of one cell or document.
        pages: The names of the notebooks that have a page. Links to others become plain text.

    Returns:
        Markdown for MyST.
    """
    # In Jupyter a link label is scoped to its cell, but on a page all cells would share one scope.
    targets = dict(LINK_DEFINITION.findall(markdown))

    def inline_link(link: re.Match[str]) -> str:
        return f"]({targets[link[1]]})" if link[1] in targets else link[0]

    def retarget_link(link: re.Match[str]) -> str:
        text, name, anchor = link.groups("")
        # Jupyter's anchors keep a heading's capitals and punctuation, and MyST's do not.
        anchor = re.sub(r"[^#\w-]", "", anchor.lower())
        return f"[{text}]({name}.ipynb{anchor})" if name in pages else text

    inlined = REFERENCE_LINK.sub(inline_link, LINK_DEFINITION.sub("", markdown))
    return NOTEBOOK_LINK.sub(retarget_link, inlined)
