"""Each test runs in an empty folder of its own, on the device that KMATTER_DEVICE names."""

import os
from pathlib import Path

import pytest

import kmatter

ROOT = Path(__file__).parents[2]
PSEUDO = Path(os.environ.get("ESPRESSO_PSEUDO", "/usr/share/espresso/pseudo"))
DEVICE = os.environ.get("KMATTER_DEVICE", "cpu")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def device() -> kmatter.Context:
    return kmatter.Context(DEVICE, threads=1)
