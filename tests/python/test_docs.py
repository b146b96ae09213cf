"""Runs the examples of the README and of docs/, a page at a time and in their order.

A block is run if its fence says sh, python or console (whose lines with a $ are run). A second word
holds it back: "gpu" unless KMATTER_DEVICE is cuda, "slow" unless KMATTER_SLOW is set, and "manual"
always, as for one that installs or needs the reader's own files.

A page's blocks share a folder, and its Python blocks their variables. The folder has the
repository's examples, the files of examples/gyroid, and the program as build/kmatter.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from conftest import DEVICE, PSEUDO, ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
RUNS = {"": True, "gpu": DEVICE == "cuda", "slow": "KMATTER_SLOW" in os.environ, "manual": False}
FENCE = re.compile(r"^```(\w*) *(.*)\n((?s:.*?))^```$", re.MULTILINE)


class Block(NamedTuple):
    line: int
    language: str
    mark: str
    text: str


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    return [Block(text.count("\n", 0, at.start()) + 1, *at.groups()) for at in FENCE.finditer(text)]


def examples_of(page: Path) -> list[Block]:
    return [block for block in blocks_of(page) if block.language in ("sh", "console", "python")]


def run_shell(block: Block) -> None:
    script = block.text
    if block.language == "console":
        script = "\n".join(re.findall(r"^\$ ((?:.*\\\n)*.*)", script, re.MULTILINE))
    subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", script], check=True, stdin=subprocess.DEVNULL
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_says_whether_it_runs(page: Path) -> None:
    for block in blocks_of(page):
        is_command = re.search(r"^(\$ |(build/)?kmatter |import )", block.text, re.MULTILINE)
        assert block.language not in ("", "bash", "py") or not is_command, f"line {block.line}"
        assert block.mark in RUNS, f"line {block.line}"


@pytest.mark.parametrize("page", list(filter(examples_of, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    programs = Path(os.environ["KMATTER"]).parent
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(ROOT / "examples" / "gyroid", ".", dirs_exist_ok=True)
    Path("build").mkdir()
    Path("build/kmatter").symlink_to(programs / "kmatter")
    monkeypatch.setenv("PATH", f"{programs}:{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("ESPRESSO_PSEUDO", str(PSEUDO))
    variables = {"__name__": "__main__"}
    for block in examples_of(page):
        if block.language == "python":
            code = compile("\n" * block.line + block.text, page, "exec")
            if RUNS[block.mark]:
                exec(code, variables)
        elif RUNS[block.mark]:
            run_shell(block)


def test_the_troubles_quote_real_messages() -> None:
    """In a table's first column, code of several words is a message, with … for what varies."""
    sources = [*ROOT.glob("src/**/*.[ch]*"), *ROOT.glob("python/**/*.py")]
    written = re.sub(r'"\s+f?"', "", "".join(source.read_text() for source in sources))
    cells = re.findall(r"^\| (.*?) \|", (ROOT / "docs/troubles.md").read_text(), re.MULTILINE)
    quotes = [code for cell in cells for code in cell.split("`")[1::2] if code.count(" ") > 1]
    assert quotes
    parts = [part.strip() for quote in quotes for part in quote.split("…")]
    assert [part for part in parts if part not in written] == []
