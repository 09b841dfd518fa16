"""Translates keyword arguments to the command line's flags."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._library import Error

FilePath: TypeAlias = str | os.PathLike[str]
Raster: TypeAlias = NDArray[Any] | FilePath
Camera: TypeAlias = Sequence[float] | NDArray[Any] | FilePath
Value: TypeAlias = bool | float | Raster | Sequence[float] | Sequence[str] | Mapping[str, float | Raster] | None

_NUMBER_LISTS = ("camera", "image-camera", "light")
_RASTERS = ("depth", "image", "mask", "selection", "truth", "albedo", "normals", "confidence")


def convert_array(value: object) -> NDArray[Any]:
    """Returns any array-like value as an array, with 0 under the mask of a masked array."""
    return np.asarray(np.ma.filled(value, 0))  # type: ignore[no-untyped-call,unused-ignore,call-overload,arg-type]


def translate_keywords(keywords: Mapping[str, Value]) -> tuple[list[str], dict[str, NDArray[Any]]]:
    """Returns the flags, and the arrays by the names that stand for them in the flags."""
    flags: list[str] = []
    arrays: dict[str, NDArray[Any]] = {}

    def name_raster(role: str, raster: object) -> str:
        if isinstance(raster, str | os.PathLike):
            return os.fsdecode(raster)
        arrays[f"{role} array"] = convert_array(raster)
        return f"{role} array"

    for keyword, value in keywords.items():
        name = "parameter" if keyword == "parameters" else keyword.replace("_", "-")
        if value is None:
            continue
        if name in _RASTERS or isinstance(value, str | os.PathLike):
            flags.append(f"--{name}={name_raster(name, value)}")
        elif name == "bind" and isinstance(value, Mapping):
            flags += [f"--bind={key}={name_raster(f'bound {key}', raster)}" for key, raster in value.items()]
        elif isinstance(value, Mapping):
            flags += [f"--{name}={key}={item}" for key, item in value.items()]
        elif name in _NUMBER_LISTS or isinstance(value, Sequence):
            flags.append(f"--{name}={','.join(map(str, np.ravel(value).tolist()))}")
        else:
            flags.append(f"--{name}={value}")
    return flags, arrays


@contextmanager
def create_array_directory() -> Iterator[Path]:
    """Yields a temporary directory, and removes its path from error messages."""
    with tempfile.TemporaryDirectory(prefix="chiaro-") as directory:
        try:
            yield Path(directory)
        except Error as error:
            raise Error(str(error).replace(directory + os.sep, "")) from None


def save_array(path: Path, array: NDArray[Any]) -> str:
    with path.open("xb") as file:
        np.save(file, array, allow_pickle=False)
    return os.fspath(path)


def save_keywords(keywords: Mapping[str, Value], directory: Path) -> list[str]:
    """Returns the flags, with each array saved as a file in directory."""
    flags, arrays = translate_keywords(keywords)
    for array_name, array in arrays.items():
        path = save_array(directory / f"{array_name.removesuffix(' array')}.npy", array)
        flags = [flag.removesuffix(array_name) + path if flag.endswith(f"={array_name}") else flag for flag in flags]
    return flags
