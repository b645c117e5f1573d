"""The capstone's task: classify patches of aerial photos as ground or tree.

The lesson's experiments and its check both call `train`. For a given policy and seed the model is
bit-identical on every machine, so a pass at home is a pass in class.

`CLASSES` holds the class names, `PARTS` the names of the data splits, and `STEPS` the default number
of training steps. `OPERATIONS` maps the name of each augmentation to its (minimum, maximum)
strength, where the minimum turns it off.
"""

from augcourse.data.survey.augmentation import patches
from augcourse.data.survey.parts import CLASSES, PARTS, Part, part
from augcourse.data.survey.policy import OPERATIONS, BadPolicy, complete
from augcourse.data.survey.training import STEPS, Model, accuracy, train

__all__ = [
    "CLASSES",
    "OPERATIONS",
    "PARTS",
    "STEPS",
    "BadPolicy",
    "Model",
    "Part",
    "accuracy",
    "complete",
    "part",
    "patches",
    "train",
]
