"""The course's photos, labels and datasets, and a reader for your own photos.

Every loader returns new arrays, so modifying a result never affects a later call. `FASHION` holds
the ten class names of `fashion`. The capstone's task is in `augcourse.data.survey`.
`data/CREDITS.md` gives each file's source and licence.
"""

from augcourse.data import survey
from augcourse.data.loaders import (
    FASHION,
    Scene,
    annotation,
    digits,
    fashion,
    lettering,
    photo,
    photo_batch,
    scene,
)
from augcourse.data.photo_folder import PhotoFolder, UnreadablePhoto, read_photo
from augcourse.data.poses import Pose, pose
from augcourse.data.sample_photos import sample_folder
from augcourse.data.scale import scale

__all__ = [
    "FASHION",
    "PhotoFolder",
    "Pose",
    "Scene",
    "UnreadablePhoto",
    "annotation",
    "digits",
    "fashion",
    "lettering",
    "photo",
    "photo_batch",
    "pose",
    "read_photo",
    "sample_folder",
    "scale",
    "scene",
    "survey",
]
