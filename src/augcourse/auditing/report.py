"""The results of an audit, and their rendering as text and HTML."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field

from augcourse.show.palette import GREEN, VERMILION
from augcourse.show.panels import Panel, build_display_data
from augcourse.text import Rows, format_table, pluralize, wrap_text

# With fewer measured samples, the absence of errors is inconclusive.
MIN_SAMPLES = 10


@dataclass(frozen=True)
class Finding:
    """A fault that the audit detected. `str(finding)` gives its name, message and evidence.

    Attributes:
        name: A stable identifier, such as "mask_blended".
        message: The fault and how to fix it. It does not depend on the panels.
        rows: The evidence, as (label, value) pairs.
        panels: Images of the fault, which a notebook displays.
    """

    name: str
    message: str
    rows: Rows = field(default=(), repr=False)
    panels: Sequence[Panel] = field(default=(), repr=False, compare=False)

    def __str__(self) -> str:
        return f"{self.name}\n{format_table(self.message, self.rows)}"


@dataclass(frozen=True)
class Inconclusive:
    """A check that neither passed nor found a fault.

    Attributes:
        subject: What was checked, such as "mask fill".
        message: Why the audit could not decide.
    """

    subject: str
    message: str


@dataclass(frozen=True)
class Pass:
    """A check that passed.

    Attributes:
        subject: What was checked, such as "boxes".
        message: What was observed.
    """

    subject: str
    message: str


Result = Finding | Inconclusive | Pass


@dataclass(frozen=True, repr=False)
class Report:
    """The result of `audit`. It prints as text, and a notebook displays it with images.

    Attributes:
        summary: The number of calls and the format of their input.
        findings: A `Finding` for each fault.
        unjudged: An `Inconclusive` for each check that could not be decided. `passed` ignores these.
        sound: A `Pass` for each check that passed.
        panels: One input and its output, displayed when there is no finding to illustrate.
    """

    summary: str
    findings: tuple[Finding, ...]
    unjudged: tuple[Inconclusive, ...]
    sound: tuple[Pass, ...]
    panels: Sequence[Panel] = field(default=(), compare=False)

    @property
    def passed(self) -> bool:
        """Whether there are no findings."""
        return not self.findings

    def __repr__(self) -> str:
        return "\n\n".join(text for text, _ in self._build_sections())

    def _repr_html_(self) -> str:
        body = "".join(
            f'<pre style="white-space: pre-wrap; margin: 0.5em 0">{html.escape(text)}</pre>'
            + (_render_image(panels) if panels else "")
            for text, panels in self._build_sections()
        )
        colour = GREEN if self.passed else VERMILION
        return f'<div style="border-left: 4px solid {colour}; padding: 0 0.8em">{body}</div>'

    def _build_sections(self) -> list[tuple[str, Sequence[Panel]]]:
        verdict = "no fault found" if self.passed else pluralize(len(self.findings), "fault")
        lists = (("Could not judge", self.unjudged), ("Found sound", self.sound))
        return [
            (f"audit: {verdict}\n{wrap_text(self.summary)}", self.panels if self.passed else ()),
            *((str(finding), finding.panels) for finding in self.findings),
            *((_format_list(title, results), ()) for title, results in lists if results),
        ]


def _format_list(title: str, results: Sequence[Inconclusive | Pass]) -> str:
    items = [wrap_text(f"- {result.subject}: {result.message}") for result in results]
    return "\n".join([title, *(item.replace("\n", "\n  ") for item in items)])


def _render_image(panels: Sequence[Panel]) -> str:
    data, metadata = build_display_data(panels)
    attributes = metadata["image/png"]
    return (
        f'<img src="data:image/png;base64,{data["image/png"]}" width="{attributes["width"]}" '
        f'alt="{html.escape(attributes["alt"])}" style="max-width: 100%">'
    )
