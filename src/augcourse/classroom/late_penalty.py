"""Late penalties, as configured by nbgrader's `LateSubmissionPlugin`."""

import logging

from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from traitlets.config import Config


def load_late_penalty_plugin(config: Config) -> LateSubmissionPlugin:
    """Return the plugin that `nbgrader autograde` would use under `config`."""
    preprocessor = AssignLatePenalties(config=config)
    preprocessor.init_plugin()
    preprocessor.plugin_inst.log = logging.getLogger(__name__)
    return preprocessor.plugin_inst


def can_penalize(plugin: LateSubmissionPlugin) -> bool:
    """Return whether `plugin` is anything but nbgrader's default, which gives no penalty."""
    return type(plugin) is not LateSubmissionPlugin or plugin.penalty_method != "none"


def compute_late_penalty(
    plugin: LateSubmissionPlugin, student: str, score: float, seconds_late: float
) -> float:
    """Compute the points to deduct from a submission, clipped to [0, `score`].

    Args:
        plugin: The class's penalty policy.
        student: The student's id.
        score: The submission's total before the penalty.
        seconds_late: The time from the due date and any extension to the submission, or 0.
    """
    penalty = seconds_late and plugin.late_submission_penalty(student, score, seconds_late)
    return float(max(min(penalty or 0, score), 0))
