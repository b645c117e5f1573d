"""The environment variables that a notebook runs under."""

from augcourse.data.scale import SCALE_VARIABLE

# For `augcourse check` and class grading alike. Never add XLA_FLAGS: XLA aborts the process on a
# flag that it does not know, and its flags change between releases.
SHELL_VARIABLES = {
    SCALE_VARIABLE: "trial",
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "agg",
    "PIP_NO_INDEX": "1",
    "JAX_PLATFORMS": "cpu",
    "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0",
    # Checks run tiny programs, which take far longer to optimise than to run.
    "JAX_DISABLE_MOST_OPTIMIZATIONS": "1",
    # One thread each, however large the machine: jobs run side by side. NPROC is XLA's.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NPROC"), "1"),
    "OPENCV_FOR_THREADS_NUM": "1",
}
