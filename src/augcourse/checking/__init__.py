"""The trusted half of a check: it generates the calls and judges their recorded outcomes.

`augcourse.execution` calls the answer and records each outcome as plain data, without knowing what
is correct. An exercise's `judge` turns those outcomes into a verdict, and never calls the answer.

`interactive.check` finds an exercise in `registry` and passes it to `assessment`. `exercise` has
the base classes of `exact`, `sampled`, `related`, `prediction`, `trained` and `quiz`.
`diagnosis` matches a wrong answer to a known mistake. Checks modules import from `kit`.
"""
