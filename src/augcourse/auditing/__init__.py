"""`augcourse.audit`: run a pipeline on synthetic scenes with known labels, and check its output.

`auditor` drives an audit. `scenes` generates the inputs and `wrapper` calls the pipeline. `blobs`
and `registration` recover the geometric transform from the output pixels. `boxes`, `masks`,
`keypoints`, `randomness` and `values` hold the checks, whose results make up a `report`.
"""
