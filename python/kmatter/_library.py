"""Finds and loads libkmatter."""

import ctypes
import functools
import os
from pathlib import Path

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
