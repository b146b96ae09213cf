"""The ctypes declarations against the headers, the compiler and the library."""

import ctypes
import runpy
import subprocess
from pathlib import Path

from conftest import ROOT

from kmatter import _c
from kmatter.operators.harmonics import set_length


def test_the_declarations_are_those_of_the_headers() -> None:
    fresh = runpy.run_path(str(ROOT / "scripts" / "bind"))["translate"]() + "\n"
    assert Path(_c.__file__).read_text() == fresh, "run: scripts/bind > python/kmatter/_c.py"


def test_the_compiler_lays_out_each_struct_as_ctypes_does() -> None:
    claims = [f"KM_COEFFICIENTS_REALS({degree}) == {set_length(degree)}" for degree in range(129)]
    for name, kind in vars(_c).items():
        if isinstance(kind, type) and issubclass(kind, int) and name.startswith("km_"):
            claims.append(f"sizeof({name}) == sizeof(int)")
        for field, _ in getattr(kind, "_fields_", ()):
            place = getattr(kind, field)
            claims += [
                f"sizeof({name}) == {ctypes.sizeof(kind)}",
                f"offsetof({name}, {field}) == {place.offset}",
                f"sizeof((({name} *)0)->{field}) == {place.size}",
            ]
    assert "offsetof(km_cell, parameters) == 8" in claims
    lines = ["#include <kmatter/kmatter.h>", *(f'_Static_assert({c}, "{c}");' for c in claims)]
    Path("layout.c").write_text("\n".join(lines))
    subprocess.run(["cc", "-fsyntax-only", f"-I{ROOT / 'include'}", "layout.c"], check=True)
