"""The C ABI of libchiaro. ctypes releases the GIL for each call."""

import ctypes
import functools
import io
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

PACKAGE_DIRECTORY = Path(__file__).parent


class Error(ValueError):
    """An error with the message that the command line would print."""


class _Array(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("header", c_char_p), ("data", c_void_p), ("header_size", c_size_t), ("data_size", c_size_t))


_SIGNATURES: dict[str, list[Any]] = {
    "open": [POINTER(c_char_p), c_int, POINTER(_Array), c_int, POINTER(c_size_t)],
    "step": [c_size_t, c_int, POINTER(c_int)],
    "snapshot": [c_size_t, POINTER(c_size_t)],
    "describe": [c_size_t, POINTER(c_void_p)],
    "read_layer": [c_size_t, c_char_p, POINTER(c_int), c_void_p],
    "save": [c_size_t, c_char_p, POINTER(c_char_p), c_int],
    "execute": [POINTER(c_char_p), c_int, POINTER(c_void_p)],
    "close": [c_size_t],
    "free": [c_void_p],
}


@functools.cache
def _load_library() -> tuple[ctypes.CDLL, int]:
    """Returns the library and the process that loaded it."""
    # The CUDA driver's symbols must bind lazily, but CDLL always adds RTLD_NOW.
    path, libc = os.fspath(PACKAGE_DIRECTORY / "libchiaro.so"), ctypes.CDLL(None)
    libc.dlopen.restype, libc.dlerror.restype = c_void_p, c_char_p
    handle = libc.dlopen(os.fsencode(path), os.RTLD_LAZY)
    if not handle:
        raise ImportError(f"{path} cannot be loaded: {os.fsdecode(libc.dlerror() or b'unknown error')}")
    library = ctypes.CDLL(path, handle=handle)
    for name, argument_types in _SIGNATURES.items():
        function = getattr(library, f"chiaro_{name}")
        function.argtypes, function.restype = argument_types, c_void_p
    return library, os.getpid()


def _take_text(pointer: int | c_void_p) -> str:
    text = os.fsdecode(ctypes.string_at(pointer))
    _load_library()[0].chiaro_free(pointer)
    return text


def call(name: str, *arguments: object) -> None:
    library, process_id = _load_library()
    if process_id != os.getpid():
        raise Error('chiaro cannot run in a forked child of a process that has used it; use threads, or the "spawn" start method')
    if message := getattr(library, f"chiaro_{name}")(*arguments):
        raise Error(_take_text(message))


def call_for_text(name: str, *arguments: object) -> str:
    text = c_void_p()
    call(name, *arguments, byref(text))
    return _take_text(text)


def encode_text(text: str | os.PathLike[str]) -> bytes:
    if b"\0" in (encoded := os.fsencode(text)):
        raise Error(f"{text!r} contains a null character")
    return encoded


def encode_arguments(arguments: Sequence[str]) -> tuple[object, int]:
    return (c_char_p * len(arguments))(*map(encode_text, arguments)), len(arguments)


def _close_handle(value: int, process_id: int) -> None:
    if process_id == os.getpid():
        call("close", value)


class Handle:
    """A Go object, freed by close or by garbage collection. Calls on it are serialised."""

    def __init__(self, value: int) -> None:
        self._value, self._lock = value, threading.Lock()
        self._finalizer = weakref.finalize(self, _close_handle, value, os.getpid())
        self._finalizer.atexit = False  # type: ignore[misc]  # a daemon thread may still be inside a call

    def __enter__(self) -> int:
        self._lock.acquire()
        if not self._finalizer.alive:
            self._lock.release()
            raise Error("this object is closed")
        return self._value

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def close(self) -> None:
        with self._lock:
            self._finalizer()


def open_solver(arguments: Sequence[str], arrays: Mapping[str, NDArray[Any]]) -> Handle:
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}  # referenced until the call returns
    descriptors = (_Array * len(arrays))()
    for index, (name, array) in enumerate(contiguous.items()):
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
        descriptors[index] = _Array(encode_text(name), header.getvalue(), array.ctypes.data, header.tell(), array.nbytes)
    value = c_size_t()
    call("open", *encode_arguments(arguments), descriptors, len(arrays), byref(value))
    return Handle(value.value)
