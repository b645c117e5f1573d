"""Solved notebooks as different learners write them: other libraries, other habits, some errors."""

import ast
import random
import re

from augcourse.authoring.variations import convert_to_jax, generate_wrong_answers, refactor_answer
from augcourse.checking.exercise import FunctionExercise
from augcourse.checking.registry import load_exercises
from support.course import build_notebook
from support.submissions import create_code_cell, find_cell_index

# Right answers to lesson 6, by library.
LIBRARY_ANSWERS = {
    "jax": {
        "box_of_mask": """\
import jax
import jax.numpy as jnp

def box_of_mask(mask):
    y, x = jnp.nonzero(mask)
    return jnp.array([x.min(), y.min(), x.max(), y.max()])""",
        "mask_of_box": """\
def mask_of_box(box, height, width):
    x0, y0, x1, y1 = box
    return jnp.zeros((height, width), bool).at[y0 : y1 + 1, x0 : x1 + 1].set(True)""",
        "hflip_with_boxes": """\
@jax.jit
def hflip_with_boxes(image, boxes):
    x0, y0, x1, y1 = boxes.T
    last = image.shape[1] - 1
    return jnp.flip(image, 1), jnp.stack([last - x1, y0, last - x0, y1], 1)""",
        "vflip_with_boxes": """\
def vflip_with_boxes(image, boxes):
    boxes = jnp.asarray(boxes)
    return jnp.flipud(image), boxes.at[:, 1::2].set(len(image) - 1 - boxes[:, 3::-2])""",
        "rotate90_with_boxes": """\
@jax.jit
def rotate90_with_boxes(image, boxes):
    last = image.shape[1] - 1
    rotate_box = lambda b: jnp.array([b[1], last - b[2], b[3], last - b[0]])
    return jnp.rot90(image), jax.vmap(rotate_box)(boxes)""",
        "random_rotate90": """\
def random_rotate90(image, boxes, rng):
    rotate = jax.random.bernoulli(jax.random.key(int(rng.integers(2**31))))
    return rotate90_with_boxes(image, boxes) if rotate else (image, boxes)""",
        "to_edges": "def to_edges(boxes):\n    return jnp.add(boxes, jnp.array([0.0, 0, 1, 1]))",
        "hflip_with_edges": """\
def hflip_with_edges(image, boxes):
    boxes = jnp.asarray(boxes)
    return jnp.fliplr(image), boxes.at[:, ::2].set(image.shape[1] - boxes[:, 2::-2])""",
    },
    "scipy": {
        "box_of_mask": """\
from scipy import ndimage

def box_of_mask(mask):
    ((rows, columns),) = ndimage.find_objects(mask.astype(int))
    return [columns.start, rows.start, columns.stop - 1, rows.stop - 1]""",
        "rotate90_with_boxes": """\
def rotate90_with_boxes(image, boxes):
    import scipy.ndimage
    last = image.shape[1] - 1
    moved = boxes[:, [1, 2, 3, 0]] * [1, -1, 1, -1] + [0, last, 0, last]
    return scipy.ndimage.rotate(image, 90, order=0, mode="nearest"), moved""",
    },
    "pillow": {
        "box_of_mask": """\
from PIL import Image, ImageDraw

def box_of_mask(mask):
    x0, y0, x1, y1 = Image.fromarray(mask).getbbox()
    return [x0, y0, x1 - 1, y1 - 1]""",
        "mask_of_box": """\
def mask_of_box(box, height, width):
    canvas = Image.new("L", (width, height))
    ImageDraw.Draw(canvas).rectangle([int(side) for side in box], fill=1)
    return np.array(canvas) > 0""",
    },
    "scikit-learn": {
        "box_of_mask": """\
from sklearn.preprocessing import MinMaxScaler

def box_of_mask(mask):
    scaler = MinMaxScaler().fit(np.argwhere(mask)[:, ::-1])
    return np.concatenate([scaler.data_min_, scaler.data_max_]).astype(int)""",
    },
}

# Code above an answer, in its cell. The last four work only in the learner's own session.
PREFIXES = [
    "%matplotlib inline\n%config InlineBackend.figure_format = 'retina'",
    "%%time",
    "%autosave 60",
    "%time total = sum(range(10))",
    "!true",
    "import warnings; warnings.simplefilter('error', UserWarning)",
    "np.set_printoptions(precision=2); np.random.seed(1)",
    "from augcourse import *",
    "import matplotlib.pyplot as plt\nplt.imshow(np.eye(3)); plt.show()",
    "from tqdm.auto import trange\nfor _ in trange(2): pass",
    "import ipywidgets\ndisplay(ipywidgets.IntSlider())",
    "learner_name = input('Name? ')",
    "import getpass\npassword = getpass.getpass()",
    "from google.colab import drive\ndrive.mount('/content/drive')",
    "print(variable_from_deleted_cell)\nnotes = open(path_outside_submission).read()",
]
# Code below an answer, in its cell or in place of its check cell.
CHECK_CALLS = [
    'check("{0}", answer={0})',
    'check(name="{0}", answer={0})',
    "check(\n    '{0}',\n    {0},\n)",
    'import augcourse\naugcourse.check("{0}", {0})',
    'for exercise in ["{0}"]:\n    check(exercise, globals()[exercise])',
    'check("{0}", {0}); hint("{0}")',
]
# A cell above an answer, and a statement in the answer that depends on it.
DEPENDENCIES = [
    ("from augcourse.show import *", "assert callable(grid)"),
    ("from augcourse.show import sweep as show_sweep", "assert callable(show_sweep)"),
    ("from math import *", "assert cos(0) == 1"),
    ("%%writefile my_helpers.py\nONE = 1", "from my_helpers import ONE"),
    ("%%capture\ndef get_one(): return 1", "get_one()"),
    ("import asyncio\nawait asyncio.sleep(0)\nawaited = True", "assert awaited"),
    ("import pickle\nclass Box: pass", "pickle.dumps(Box)"),
    ("import sys", "sys.stdout.encoding.lower()"),
    ("import logging\nlogging.basicConfig()", "logging.debug('called')"),
]


def add_prefix(notebook, name, prefix):
    cell = notebook.cells[find_cell_index(notebook, name)]
    cell.source = f"{prefix}\n{cell.source}"


def append_check_call(notebook, name, template):
    notebook.cells[find_cell_index(notebook, name)].source += "\n" + template.format(name)


def replace_check_cell(notebook, name, template):
    notebook.cells[find_cell_index(notebook, f"test_{name}")].source = template.format(name)


def add_dependency(notebook, name, dependency):
    source, statement = dependency
    index = find_cell_index(notebook, name)
    cell = notebook.cells[index]
    cell.source = re.sub(rf"(?m)^def {name}\(.*\n", rf"\g<0>    {statement}\n", cell.source)
    notebook.cells.insert(index, create_code_cell(source))


EDITS = [
    *((add_prefix, prefix) for prefix in PREFIXES),
    *((edit, call) for edit in (append_check_call, replace_check_cell) for call in CHECK_CALLS),
    *((add_dependency, dependency) for dependency in DEPENDENCIES),
]


def list_function_exercises(lesson):
    return [name for name, e in load_exercises(lesson).items() if isinstance(e, FunctionExercise)]


def build_jax_notebook(lesson):
    notebook = build_notebook(lesson)
    for cell in notebook.cells:
        if cell.id in load_exercises(lesson):
            cell.source = convert_to_jax(cell.source)
    return notebook


def generate_notebooks(lesson, seed, error_rate):
    """Notebooks in which each of `EDITS` is made once, to an exercise of its own.

    An answer is reworded, or with probability `error_rate` has one slip or is left blank.
    """
    rng = random.Random(f"{lesson} {seed}")
    names, edits = list_function_exercises(lesson), rng.sample(EDITS, len(EDITS))
    blank = build_notebook(lesson, solved=False)
    while edits:
        notebook = build_notebook(lesson)
        for name in names:
            cell = notebook.cells[find_cell_index(notebook, name)]
            if rng.random() < error_rate:
                unanswered = ast.unparse(
                    ast.parse(blank.cells[find_cell_index(blank, name)].source)
                )
                cell.source = rng.choice([*generate_wrong_answers(cell.source)[:3], unanswered])
            else:
                cell.source = refactor_answer(cell.source, rng)
            if edits:
                edit, argument = edits.pop()
                edit(notebook, name, argument)
        yield notebook
