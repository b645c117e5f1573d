"""`audit` in the class grader's sandbox, where an answer may depend on its result."""

from contextlib import closing

import pytest
from support.course import needs_sandbox

from augcourse.grading.session import Judge, start_sandbox_session
from augcourse.sandbox.client import Isolation, SandboxClient

pytestmark = [pytest.mark.slow, needs_sandbox]

SETUP_SOURCE = "from augcourse import audit, check, hint"
AUDIT_SOURCE = """\
report = audit(lambda image, boxes, rng: (image[:, :: rng.choice([-1, 1])], boxes), draws=20)
print([finding.name for finding in report.findings])
report"""
TRUSTED_MODULES = ["exercise", "exact", "sampled", "registry", "assessment", "interactive"]


def test_audit_runs_in_sandbox_without_checking_modules():
    with (
        closing(SandboxClient(SETUP_SOURCE, Isolation(nested=True))) as client,
        start_sandbox_session(client, Judge({}, ""), {}) as session,
    ):
        result = session.run_cell(f"{SETUP_SOURCE}\n{AUDIT_SOURCE}", 60)
        assert not result.failures
        assert result.printed.startswith("['boxes_left_pixels']\n")
        assert "audit: 1 fault" in result.printed
        mime_types = session.run_cell(
            "print(*get_ipython().display_formatter.format(report)[0])", 20
        )
        assert mime_types.printed == "text/plain\n"
        for name in TRUSTED_MODULES:
            ((_, error),) = session.run_cell(f"import augcourse.checking.{name}", 20).failures
            assert error["missing_module"] == "augcourse.checking"
