"""Hypothesis strategies for what an answer may return."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

numbers = arrays.arrays(
    st.sampled_from([np.uint8, np.int64, np.float32, np.float64, np.bool_]),
    arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4),
)
anything = st.recursive(
    st.one_of(
        st.none(),
        st.integers(),
        st.floats(),
        st.text(max_size=5),
        st.sampled_from([..., len, object(), 1j, np.array(["a"]), b"x"]),
        numbers,
    ),
    lambda inner: (
        st.tuples(inner, inner) | st.lists(inner) | st.dictionaries(st.integers(0, 5), inner)
    ),
    max_leaves=5,
)
