"""scripts/check-includes on small trees that break each of its rules."""

import runpy
from pathlib import Path

import pytest
from conftest import ROOT

find_faults = runpy.run_path(str(ROOT / "scripts" / "check-includes"))["find_faults"]


@pytest.mark.parametrize(
    ("includes", "words"),
    [
        ({"src/core/a.c": "crystal/b.h"}, "core/a.c:1: includes crystal/b.h; core may not"),
        ({"src/dft/a.c": "scft/b.h"}, "dft may not depend on scft"),
        ({"src/texture/a.c": "kmatter/deform.h"}, "texture may not depend on jobs"),
        ({"src/cli/a.c": "jobs/b.h"}, "public headers only"),
        ({"include/kmatter/scft.h": "core/b.h"}, "only public ones"),
        ({"src/scft/a.c": "core/file.h"}, "touch files"),
        ({"src/scft/a.c": "scft/cpu/b.h"}, "only a back end"),
        ({"src/scft/a.c": "../core/b.h"}, "give its path"),
        ({"src/scft/a.h": "scft/b.h", "src/scft/b.h": "scft/a.h"}, "go round"),
        ({"src/jobs/a/a.c": "jobs/b/b.h", "src/jobs/b/b.c": "jobs/a/a.h"}, "go round"),
    ],
)
def test_a_wrong_include_is_named(includes: dict[str, str], words: str) -> None:
    for name, included in includes.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f'#include "{included}"\n')
    (fault,) = find_faults(Path())
    assert words in fault
