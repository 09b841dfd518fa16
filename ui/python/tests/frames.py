"""Generated inputs for the tests and the benchmark."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def generate_frame(width: int, height: int) -> tuple[NDArray[Any], NDArray[Any], tuple[float, float, float, float], NDArray[Any]]:
    """Returns the noisy depth, the 8-bit image, the camera and the true depth of a rippled wall."""
    focal_length = 1.1 * width
    v, u = np.indices((height, width))
    truth = 1 + 3 * np.sin(u / 7) * np.cos(v / 9) / focal_length
    slope_y, slope_x = np.gradient(truth * focal_length)
    shading = (0.7 + 0.4 * slope_x + 0.3 * slope_y) / np.sqrt(1 + slope_x**2 + slope_y**2)
    image = (255 * (shading[..., None] * [0.9, 0.8, 0.7]) ** (1 / 2.2)).astype(np.uint8)
    depth = truth + np.random.default_rng(1).normal(0, 0.3 / focal_length, truth.shape)
    return depth.astype(np.float32), image, (focal_length, focal_length, (width - 1) / 2, (height - 1) / 2), truth.astype(np.float32)
