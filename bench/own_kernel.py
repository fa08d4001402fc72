"""The rate of kgprobe's own matrix product, alone."""

import subprocess
from collections.abc import Sequence

from measure import BUILD

OWN_KERNEL = "kgprobe's kernel"
SECONDS = 0.25

# The (inputs, outputs) of one layer's products.
Shapes = list[tuple[int, int]]


def size_of(shapes: Shapes) -> int:
    return sum(inputs * outputs for inputs, outputs in shapes)


def own_rate(dtype: str, rows: int, inputs: int, outputs: int) -> float:
    """GFLOP/s on one core."""
    words = map(str, (BUILD / "kgprobe_matrix_rate", dtype, rows, inputs, outputs, SECONDS))
    return float(subprocess.check_output(list(words)))


def rate_of_layer(shapes: Shapes, rates: Sequence[float]) -> float:
    seconds = sum(size_of([shape]) / rate for shape, rate in zip(shapes, rates, strict=True))
    return size_of(shapes) / seconds
