"""What the library's statuses and warnings become in Python."""

from typing import Any


class Error(Exception):
    """A failure, with the library's message. `result` is what the job had found by then, if any."""

    result: Any = None


class InputError(Error, ValueError):
    """An argument or an input file is wrong."""


class UnsupportedError(Error, NotImplementedError):
    """The request is valid, but beyond what kmatter does."""


class OutOfMemoryError(Error, MemoryError):
    """The host's or the GPU's memory is too small."""


class DeviceError(Error):
    """The GPU is missing, or reported a fault."""


class WriteError(Error, OSError):
    """An output could not be written."""


class ConvergenceError(Error):
    """An iteration did not converge."""


class CancelledError(Error):
    """The work was stopped on request, as by a progress function that returned False."""


class InputWarning(UserWarning):
    """Something is odd, but the work goes on."""
