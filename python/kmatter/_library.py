"""Finds and loads libkmatter."""

import ctypes
import functools
import os
from pathlib import Path
from typing import Any

import kmatter

SONAME = "libkmatter.so.0"


@functools.cache
def load() -> ctypes.CDLL:
    """The library that KMATTER_LIBRARY names, the package's own, or else the system's."""
    own = (Path(folder, "lib", SONAME) for folder in kmatter.__path__)
    path = os.environ.get("KMATTER_LIBRARY") or next(filter(Path.exists, own), SONAME)
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise ImportError(
            f"kmatter's library cannot be loaded ({error}); install what it names, or set "
            "KMATTER_LIBRARY to the path of libkmatter.so"
        ) from error


class Function:
    """A function of the library, which is loaded at the first call. Calls release the GIL."""

    def __init__(self, name: str, result: Any, *arguments: Any) -> None:
        self.name = name
        self.result = result
        self.arguments = arguments

    @functools.cached_property
    def bound(self) -> Any:
        return ctypes.CFUNCTYPE(self.result, *self.arguments)((self.name, load()))

    def __call__(self, *arguments: Any) -> Any:
        if len(arguments) != len(self.arguments):  # ctypes lets extra ones pass
            raise TypeError(f"{self.name} takes {len(self.arguments)}, not {len(arguments)} values")
        return self.bound(*arguments)
