"""Derive the course's images and labels from their published originals.

Unpack the packages that CREDITS.md lists anywhere under one directory, then run

    python data/derive.py SOURCE_DIRECTORY
"""

import gzip
import json
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image

DATA_DIRECTORY = Path(__file__).parent
MAX_PHOTO_SIDE = 480

# Each output file, and the path suffix of its original.
PHOTO_SOURCES = {
    "brushes.jpg": "Picture_1A_by_freespace.jpg",
    "cat.jpg": "skimage/data/chelsea.png",
    "coffee.jpg": "skimage/data/coffee.png",
    "dandelion.jpg": "seeding_by_Clements_Engelhardt.jpg",
    "fig.jpg": "Picture_0B_by_freespace.jpg",
    "mountains.jpg": "picosdeeuropa_by_Aitzol_Berasategi.jpg",
    "pagoda.jpg": "sklearn/datasets/images/china.jpg",
    "rocket.jpg": "skimage/data/rocket.jpg",
    "tulips.png": "500px/tmshre_riaphotographs_alpha.png",
}

# Model-labelled, on the cropped and resized photo.
DOG_BOXES = [[26, 95, 130, 221], [104, 250, 202, 403]]

FIRST_TILE = "2019_YELL_2_528000_4978000_image_crop2"
SECOND_TILE = "2019_YELL_2_541000_4977000_image_crop"
# Each split's tile, and its start and end as fractions of the tile's height.
SURVEY_SPLITS = {
    "training": (FIRST_TILE, 0, 0.8),
    "nearby": (FIRST_TILE, 0.8, 1),
    "validation": (SECOND_TILE, 0, 0.5),
    "test": (SECOND_TILE, 0.5, 1),
}
SURVEY_DOWNSCALE = 4
PATCH_RADIUS = 8


def find_file(sources: Path, pattern: str) -> Path:
    for path in sources.rglob(pattern):
        return path
    raise SystemExit(
        f"No file matching {pattern} under {sources}; CREDITS.md says which package has it."
    )


def save_image(image: Image.Image, path: Path, max_side: int) -> None:
    image.thumbnail((max_side, max_side), Image.Resampling.LANCZOS)
    path.parent.mkdir(exist_ok=True)
    # Converting to an array and back strips the camera's metadata.
    Image.fromarray(np.asarray(image)).save(path, quality=92, optimize=True)


def save_scene(name: str, image: Image.Image, boxes: list[list[int]], labels: list[str]) -> None:
    path = DATA_DIRECTORY / "scenes" / f"{name}.jpg"
    save_image(image, path, max(image.size))
    path.with_suffix(".json").write_text(json.dumps({"boxes": boxes, "labels": labels}) + "\n")


def save_annotations(
    name: str, size: tuple[int, int], boxes: list[list[int]], labels: list[str]
) -> None:
    """Write boxes, given as inclusive pixel indices, in COCO and YOLO formats."""
    classes = sorted(set(labels))
    corners = np.array(boxes)[:, :2]
    sizes = np.array(boxes)[:, 2:] + 1 - corners
    rows = list(zip(map(classes.index, labels), corners, sizes, strict=True))
    coco = {
        "images": [{"id": 1, "file_name": f"{name}.jpg", "width": size[0], "height": size[1]}],
        "categories": [{"id": i, "name": label} for i, label in enumerate(classes, 1)],
        "annotations": [
            {"id": i, "image_id": 1, "category_id": index + 1}
            | {"bbox": [*xy.tolist(), *wh.tolist()], "area": int(wh.prod()), "iscrowd": 0}
            for i, (index, xy, wh) in enumerate(rows, 1)
        ],
    }
    yolo = [[index, *((xy + wh / 2) / size), *(wh / size)] for index, xy, wh in rows]
    directory = DATA_DIRECTORY / "annotations"
    directory.mkdir(exist_ok=True)
    (directory / f"{name}.coco.json").write_text(json.dumps(coco) + "\n")
    np.savetxt(directory / f"{name}.yolo.txt", yolo, fmt=["%d", *["%.6f"] * 4])


def derive_dogs(sources: Path) -> None:
    original = Image.open(find_file(sources, "friends_by_Aitzol_Berasategi.jpg"))
    image = original.resize((360, 480), Image.Resampling.LANCZOS, box=(514, 300, 2056, 2356))
    save_scene("dogs", image, DOG_BOXES, ["dog", "dog"])


def derive_crate(sources: Path) -> None:
    directory = find_file(sources, "arc2017/data.npz").parent
    source = np.load(directory / "data.npz")
    names = (directory / "class_names.txt").read_text().split()
    # Published in edge coordinates, in (y0, x0, y1, x1) order.
    boxes = source["bboxes"][:, [1, 0, 3, 2]].astype(int) - [0, 0, 1, 1]
    labels = [names[label].replace("_", " ") for label in source["labels"]]
    image = Image.fromarray(source["rgb"])
    save_scene("crate", image, boxes.tolist(), labels)
    save_annotations("crate", image.size, boxes.tolist(), labels)
    # 1 marks an object's visible pixels and 2 its occluded ones; the boxes enclose both.
    masks = source["masks"]
    np.savez_compressed(
        DATA_DIRECTORY / "scenes" / "crate.npz", masks=masks > 0, visible=masks == 1
    )


def read_voc(voc_path: Path) -> tuple[list[list[int]], list[str]]:
    objects = ElementTree.parse(voc_path).findall("object")
    # Pascal VOC counts pixels from 1.
    boxes = [
        [int(item.findtext(f"bndbox/{side}", "")) - 1 for side in ("xmin", "ymin", "xmax", "ymax")]
        for item in objects
    ]
    return boxes, [item.findtext("name", "").lower() for item in objects]


def derive_trees(sources: Path) -> None:
    voc_path = find_file(sources, "SOAP_061.xml")
    boxes, labels = read_voc(voc_path)
    image = Image.open(find_file(sources, "SOAP_061.png"))
    save_scene("trees", image, boxes, labels)
    save_annotations("trees", image.size, boxes, labels)
    shutil.copyfile(voc_path, DATA_DIRECTORY / "annotations" / "trees.voc.xml")


def derive_survey(sources: Path) -> None:
    """Label each tree's centre, and as many random points 2 or more pixels outside every box."""
    rng = np.random.RandomState(0)
    for name, (stem, start, end) in SURVEY_SPLITS.items():
        tile = Image.open(find_file(sources, f"{stem}.png")).reduce(SURVEY_DOWNSCALE)
        top, bottom = round(start * tile.height), round(end * tile.height)
        split = tile.crop((0, top, tile.width, bottom))
        boxes = np.add(read_voc(find_file(sources, f"{stem}.xml"))[0], [0, 0, 1, 1])
        corners = boxes.reshape(-1, 2, 2) / SURVEY_DOWNSCALE - [0, top]
        low, high = PATCH_RADIUS, np.subtract(split.size, PATCH_RADIUS)

        centres = np.rint(corners.mean(axis=1)).astype(int)
        centres = centres[((low <= centres) & (centres <= high)).all(axis=1)]
        points = rng.randint(low, high + 1, (20 * len(centres), 1, 2))
        inside = (corners[:, 0] - 2 < points) & (points < corners[:, 1] + 2)
        ground = points[~np.any(np.all(inside, axis=2), axis=1), 0][: len(centres)]

        path = DATA_DIRECTORY / "survey" / f"{name}.png"
        save_image(split, path, max(split.size))
        points_by_class = {"ground": ground.tolist(), "tree": centres.tolist()}
        path.with_suffix(".json").write_text(json.dumps(points_by_class) + "\n")


def derive_fashion(sources: Path) -> None:
    def read_idx(name: str, header_bytes: int) -> np.ndarray:
        content = gzip.decompress(find_file(sources, name).read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    (DATA_DIRECTORY / "sets").mkdir(exist_ok=True)
    np.savez_compressed(
        DATA_DIRECTORY / "sets" / "fashion.npz",
        images=read_idx("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28),
        labels=read_idx("t10k-labels-idx1-ubyte.gz", 8),
    )


def main(sources: Path) -> None:
    for name, pattern in PHOTO_SOURCES.items():
        save_image(
            Image.open(find_file(sources, pattern)),
            DATA_DIRECTORY / "photos" / name,
            MAX_PHOTO_SIDE,
        )
    for derive in (derive_dogs, derive_crate, derive_trees, derive_survey, derive_fashion):
        derive(sources)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(Path(sys.argv[1]))
