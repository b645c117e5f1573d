"""The `augcourse` command. Each command imports what it needs as it runs, so `--help` is quick."""

import sys
from typing import Any

import click

from augcourse.cli import build, check, classroom, site, start
from augcourse.cli.diagnostics import convert_user_errors, log_to_stderr


class _MainGroup(click.Group):
    def invoke(self, context: click.Context) -> Any:
        with log_to_stderr(context.params.pop("verbose")), convert_user_errors():
            return super().invoke(context)


@click.group(
    cls=_MainGroup,
    commands=[start.start, check.check, build.build, site.site, classroom.class_group],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="augcourse")
@click.option("--verbose", is_flag=True, help="Log each step, and the traceback of any error.")
def main() -> None:
    """A course on image data augmentation. Begin with `augcourse start`."""
    # jsonschema spends seconds building this optional URL grammar, which notebooks never use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
