"""Runs the kmatter program as a user would, each test in an empty folder of its own."""

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
PSEUDO = os.environ.get("ESPRESSO_PSEUDO", "/usr/share/espresso/pseudo")
PROGRAM = os.environ.get("KMATTER", str(EXAMPLES.parent / "build" / "kmatter"))
COMMAND = [PROGRAM, "dft", "--device", os.environ.get("KMATTER_DEVICE", "cpu"), "-t", "1"]


@dataclass
class Run:
    log: str
    errors: str
    result: dict[str, Any]


Runner = Callable[..., Run]


def example(name: str, *edits: tuple[str, str]) -> str:
    """The text of an example, with each pair's first string replaced by its second."""
    text = (EXAMPLES / name).read_text().replace("/usr/share/espresso/pseudo", PSEUDO)
    for old, new in edits:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def setting(group: str, assignment: str) -> tuple[str, str]:
    """An edit that adds to a namelist."""
    return f"&{group}", f"&{group}\n  {assignment}"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run() -> Runner:
    def run_input(text: str, *flags: str, status: int = 0, launcher: tuple[str, ...] = ()) -> Run:
        """Gives the text on standard input, unless a flag names pw.in."""
        result = Path("result.json")
        result.unlink(missing_ok=True)
        Path("pw.in").write_text(text)
        done = subprocess.run(
            [*launcher, *COMMAND, "--json", str(result), *flags],
            input="" if any("pw.in" in flag for flag in flags) else text,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return Run(
            done.stdout, done.stderr, json.loads(result.read_text()) if result.exists() else {}
        )

    return run_input
