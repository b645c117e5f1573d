"""Checks for the introductory exercise on the welcome page."""

import numpy as np

from augcourse.checking.kit import Exact, Mistake, call, inputs, returns

EXERCISES = [
    Exact(
        name="negative",
        returns=[returns.image()],
        cases=lambda rng: [call(image=inputs.image(rng, shape)) for shape in inputs.SHAPES],
        right=[lambda image: np.interp(image, [0, 1], [1, 0])],
        mistakes=[
            Mistake(
                "white_is_255",
                "This treats white as 255. In a float image white is 1, so every value in your "
                "result is far brighter than white.",
                lambda image: 255 - image,
            ),
            Mistake(
                "sign_changed",
                "Changing the sign puts every value below 0, which is black.",
                lambda image: -image,
            ),
            Mistake("unchanged", "This is the input, unchanged.", lambda image: image),
        ],
        hints=[
            "Black is 0 and white is 1. The two should trade places.",
            "0.2 should become 0.8, and 0.9 should become 0.1. What do the pairs add up to?",
        ],
    )
]
