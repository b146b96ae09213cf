"""The progress bar."""

import sys
import time
from typing import Any

DELAY_SECONDS = 0.5


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Bar:
    """Shows one call's progress, once it has lasted long enough to be worth it.

    Tasks nest, as iterations do in a sweep. The bar follows those of a known length."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._outer: tuple[str, int, int] | None = None
        self._bar: Any = None

    def __call__(self, task: str, done: int, total: int) -> None:
        inner = ""
        if total > 0:
            self._outer = (task, done, total)
        elif self._outer is not None:
            inner = f"{task}: {done}"
            task, done, total = self._outer
        if self._bar is None:
            if time.monotonic() - self._start < DELAY_SECONDS:
                return
            from tqdm import tqdm

            self._bar = tqdm(
                desc=task, total=total or None, initial=done, leave=False, miniters=0, unit=""
            )
        self._bar.total = total or None
        self._bar.set_description_str(task, refresh=False)
        self._bar.set_postfix_str(inner, refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
