"""The ctypes declarations against the headers and the library."""

from kmatter import _library


def test_the_library_loads() -> None:
    assert _library.load().km_lattice_dimension(0) == 1
