"""Refines a depth map with the shading in an image of the same view.

Keyword arguments are the command line's flags with underscores, such as shading_weight=2. A raster is an
array, read as an NPY file of it would be, or the path of a file.
"""

import ctypes
import functools
import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _arguments, _library
from ._arguments import Camera, FilePath, Raster, Value
from ._library import Error

__all__ = ["Error", "Result", "Solver", "evaluate", "refine", "show"]

_PROGRAM = _library.PACKAGE_DIRECTORY / "bin" / "chiaro"
_MAX_STEP_COUNT = 2**31 - 1


class Result:
    """The state of a run at one iteration. Its layers stay on the back end until they are read."""

    def __init__(self, handle: _library.Handle) -> None:
        self._handle = handle

    @functools.cached_property
    def depth(self) -> NDArray[np.float32]:
        """The refined depth in metres, with 0 in holes."""
        return self.layer("depth")

    def layer(self, name: str) -> NDArray[np.float32]:
        """Returns a new array of shape (height, width) or (height, width, 3). See layer_names."""
        shape = (ctypes.c_int * 3)()
        with self._handle as handle:
            _library.call("read_layer", handle, _library.encode_text(name), shape, None)
            planes = np.empty(tuple(shape), np.float32)
            _library.call("read_layer", handle, _library.encode_text(name), shape, planes.ctypes.data)
        return planes[0] if len(planes) == 1 else np.ascontiguousarray(np.moveaxis(planes, 0, -1))

    @functools.cached_property
    def _description(self) -> dict[str, Any]:
        with self._handle as handle:
            return dict(json.loads(_library.call_for_text("describe", handle)))

    @property
    def layer_names(self) -> list[str]:
        """The layers that this result has."""
        return list(self._description["layer_names"])

    @property
    def run(self) -> dict[str, Any]:
        """The contents of run.json: settings, assumptions, light, back end and stop reason."""
        return dict(self._description["record"])

    @property
    def records(self) -> list[dict[str, Any]]:
        """Entry k holds the energy, its terms and, with a truth, the error after k steps."""
        return list(self.run["iterations"])

    @property
    def camera(self) -> tuple[float, float, float, float]:
        """The (fx, fy, cx, cy) of the result, which may be larger than the input depth."""
        camera = self.run["camera"]
        return camera["fx"], camera["fy"], camera["cx"], camera["cy"]

    def save(self, directory: FilePath, **options: Value) -> None:
        """Writes what chiaro refine would, with its export flags, such as also=["mesh.glb"]."""
        flags, _ = _arguments.translate_keywords(options)
        with self._handle as handle:
            _library.call("save", handle, _library.encode_text(directory), *_library.encode_arguments(flags))

    def close(self) -> None:
        """Frees the layers now, and not when the result is collected."""
        self._handle.close()


class Solver:
    """Refines a frame step by step. How a run is split into calls does not change its result."""

    def __init__(self, depth: Raster | None = None, image: Raster | None = None, camera: Camera | None = None, **settings: Value) -> None:
        self._handle = _library.open_solver(*_arguments.translate_keywords({"depth": depth, "image": image, "camera": camera, **settings}))

    def step(self, count: int = 1) -> bool:
        """Takes up to count steps, and returns whether the run can continue."""
        if count < 0:
            raise Error(f"count must not be negative, but is {count}")
        running = ctypes.c_int()
        with self._handle as handle:
            _library.call("step", handle, min(count, _MAX_STEP_COUNT), ctypes.byref(running))
        return bool(running.value)

    def snapshot(self) -> Result:
        """Returns the present state, which later steps do not change."""
        result = ctypes.c_size_t()
        with self._handle as handle:
            _library.call("snapshot", handle, ctypes.byref(result))
        return Result(_library.Handle(result.value))

    def close(self) -> None:
        """Frees the solver. Its snapshots stay valid."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def refine(depth: Raster | None = None, image: Raster | None = None, camera: Camera | None = None, **settings: Value) -> Result:
    """Refines a frame, or with no depth and no image the built-in sample.

    camera is (fx, fy, cx, cy), a 3x3 matrix or a file.
    """
    with Solver(depth, image, camera, **settings) as solver:
        solver.step(_MAX_STEP_COUNT)
        return solver.snapshot()


def evaluate(truth: Raster, depths: Mapping[str, Raster], camera: Camera, **options: Value) -> dict[str, dict[str, float | None]]:
    """Scores the named depths over their common pixels, and returns the measures of each by key.

    camera is the truth's. The options are those of chiaro evaluate, such as mask and align.
    """
    with _arguments.create_array_directory() as directory:
        arguments = ["evaluate", "--json", *_arguments.save_keywords({"truth": truth, "camera": camera, **options}, directory), "--"]
        for index, (name, depth) in enumerate(depths.items()):
            if not isinstance(depth, str | os.PathLike):
                depth = _arguments.save_array(directory / f"depths[{index}].npy", _arguments.convert_array(depth))
            arguments.append(f"{name}={os.fspath(depth)}")
        rows = json.loads(_library.call_for_text("execute", *_library.encode_arguments(arguments)))
    return {row.pop("name"): row for row in rows}


def show(
    depth: Raster | None = None,
    image: Raster | None = None,
    camera: Camera | None = None,
    *,
    directory: FilePath | None = None,
    **settings: Value,
) -> None:
    """Opens the window in a process of its own, and returns when it is closed.

    The arrays are saved in a temporary directory, or in directory, where a saved state can find them again.
    """
    with _arguments.create_array_directory() as temporary:
        location = temporary if directory is None else Path(directory)
        location.mkdir(parents=True, exist_ok=True)
        flags = _arguments.save_keywords({"depth": depth, "image": image, "camera": camera, **settings}, location)
        process = subprocess.run([_PROGRAM, *flags], stderr=subprocess.PIPE, text=True, errors="replace", check=False)
        if process.returncode != 0:
            raise Error(process.stderr.rpartition("chiaro: ")[2].strip() or f"the window ended with status {process.returncode}")
