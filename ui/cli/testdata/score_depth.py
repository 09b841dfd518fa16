"""Prints the mean normal error and the RMSE of each directory's depth.npy against its truth.npy."""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def compute_normals(depth, fx, fy, cx, cy):
    v, u = np.indices(depth.shape)
    points = np.stack([(u - cx) / fx, (v - cy) / fy, np.ones(depth.shape)], axis=-1) * depth[..., None]
    return np.cross(points[3:-1, 2:-2] - points[1:-3, 2:-2], points[2:-2, 3:-1] - points[2:-2, 1:-3])


def score_directory(directory):
    matrix = json.loads((directory / "camera.json").read_text())["intrinsic_matrix"]
    camera = [matrix[i] for i in (0, 4, 6, 7)]
    depth, truth = (np.load(directory / name).astype(float) for name in ("depth.npy", "truth.npy"))
    windows, centre = sliding_window_view(truth, (5, 5)), truth[2:-2, 2:-2]
    interior = (windows.min(axis=(2, 3)) > 0) & (np.ptp(windows, axis=(2, 3)) < 20 * centre / camera[0])
    a, b = (compute_normals(z, *camera)[interior] for z in (depth, truth))
    angles = np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(axis=1)))
    footprints = (depth[2:-2, 2:-2][interior] / centre[interior] - 1) * camera[0]
    return {"normal_mean_degrees": angles.mean(), "rmse_footprints": np.sqrt(np.mean(footprints**2))}


print(json.dumps([score_directory(Path(argument)) for argument in sys.argv[1:]]))
