"""A fast batch augmentation pipeline in JAX that also transforms boxes, masks and keypoints.

Describe the augmentations with a `Policy`. Pass it to `augment` or `augment_labelled` for training,
and to `for_evaluation` for validation and test data.

`LIGHT` and `HEAVY` are ready-made policies with a 224-pixel output and ImageNet's mean and standard
deviation. `LIGHT` has a random crop, a horizontal flip, contrast and gamma. `HEAVY` has a random
resized crop, a horizontal flip, rotation, shear, colour jitter and random erasing.

`IGNORE`, 255, is the class index of a mask pixel that lies outside the input image.
"""

from augcourse.arrays import IGNORE
from augcourse.pipeline.batch import augment, augment_labelled, for_evaluation
from augcourse.pipeline.draws import Draw, draw
from augcourse.pipeline.labels import Labels
from augcourse.pipeline.policy import HEAVY, LIGHT, Policy

__all__ = [
    "HEAVY",
    "IGNORE",
    "LIGHT",
    "Draw",
    "Labels",
    "Policy",
    "augment",
    "augment_labelled",
    "draw",
    "for_evaluation",
]
