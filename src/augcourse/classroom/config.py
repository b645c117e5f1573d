"""The nbgrader settings that every class's `nbgrader_config.py` applies."""

import os
from pathlib import Path

from traitlets.config import Config

from augcourse.authoring.release import PREPROCESSORS
from augcourse.checking.assessment import SEED_VARIABLE
from augcourse.classroom.converters import override_converters
from augcourse.classroom.seed import SEED_FILE, load_or_create_seed


def configure(config: Config, folder: Path) -> None:
    """Configure nbgrader for a class, so that its commands and formgrader use augcourse's grader.

    Args:
        config: nbgrader's configuration, which is modified in place.
        folder: The class directory.
    """
    config.CourseDirectory.root = str(folder)
    config.GenerateAssignment.preprocessors = PREPROCESSORS
    config.ExchangeFactory.collect = "augcourse.classroom.exchange.SafeExchangeCollect"
    config.ExchangeFactory.release_feedback = (
        "augcourse.classroom.feedback_release.CurrentFeedbackRelease"
    )
    config.ExportApp.plugin_class = "augcourse.lms.export_plugin.CurrentMarksExportPlugin"
    config.Augcourse.class_directory = Path(folder).resolve()
    override_converters()
    # The rest is for other assignments, which nbgrader grades and which may call `check`.
    # nbgrader gives full marks for a test cell with no output, so no tag may skip one.
    config.Execute.skip_cells_with_tag = os.urandom(16).hex()
    # Without the seed, each kernel generates its own. Marks are the same, but inputs cannot be
    # reproduced.
    if os.access(folder / SEED_FILE, os.R_OK):
        os.environ[SEED_VARIABLE] = load_or_create_seed(folder)
