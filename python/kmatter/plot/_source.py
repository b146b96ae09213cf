"""Results and field files, as dicts."""

import codecs
import json
import os
from collections.abc import Mapping
from pathlib import Path

import kmatter

from ._style import Data, PlotError

Source = Data | str | os.PathLike[str]
FORMAT = 1


def _parse(path: Path, content: bytes) -> Data:
    try:
        data = json.loads(content)
    except json.JSONDecodeError as error:
        raise PlotError(
            f"{path}:{error.lineno}: the JSON is damaged ({error.msg.lower()}); "
            "run the job again with --json"
        ) from None
    except (ValueError, RecursionError):
        raise PlotError(f"{path}: this is not JSON text; run the job again with --json") from None
    if not isinstance(data, dict) or "job" not in data:
        raise PlotError(f"{path}: this is not a result of kmatter; give a file that --json wrote")
    if data.get("format", FORMAT) != FORMAT:
        raise PlotError(
            f"{path}: the result has format {data['format']!r}, and this version reads "
            f"{FORMAT}; draw it with the kmatter that wrote it"
        )
    return {**data, "folder": path.parent}


def load(source: Source) -> Data:
    """A dict as it stands; a file by its content, whatever its name."""
    if isinstance(source, Mapping):
        return source
    path = Path(source)
    try:
        with path.open("rb") as stream:
            start = stream.read(4096)
            first = start.lstrip(codecs.BOM_UTF8 + codecs.BOM_UTF16 + b"\0 \t\r\n")[:1]
            if first == b"{" or path.suffix.lower() == ".json":
                return _parse(path, start + stream.read())
    except OSError as error:
        raise PlotError(f"{path}: {error.strerror}; give a JSON result or a field file") from None
    try:
        return kmatter.read_field(path).data
    except kmatter.Error as error:
        has_header = b"n_monomer" in start.replace(b"\0", b"").lower()
        if isinstance(error, kmatter.InputError) and not has_header:
            raise PlotError(
                f"{path}:1: this is neither a JSON result nor a PSCF field file; "
                "run its job with --json, and draw that file"
            ) from None
        raise PlotError(str(error)) from None
