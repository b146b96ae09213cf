"""Running the input files of PSCF and pw.x, as the command line does."""

import ctypes
from collections.abc import Callable
from typing import Any

from kmatter import _c
from kmatter._calls import decode
from kmatter._convert import AnyPath, Precision, choose, fill, options, text
from kmatter.context import Context, Device, context_of
from kmatter.result import Result, through_json


def reporters(
    context: Context, struct: type[ctypes.Structure], log: Callable[[str], object] | None
) -> dict[str, Any]:
    lines = None if log is None else lambda line: log(decode(line))
    return {
        "on_log": context._observer(struct, "on_log", lines),
        "on_warning": context._warner(struct),
    }


def run_pscf(
    param: AnyPath,
    command: AnyPath,
    *,
    input_prefix: AnyPath | None = None,
    output_prefix: AnyPath | None = None,
    precision: Precision = "double",
    memory: int | None = None,
    accelerate: bool = True,
    exact_stress: bool = False,
    checkpoint: AnyPath | None = None,
    checkpoint_seconds: float = 600,
    log: Callable[[str], object] | None = None,
    device: Device = "auto",
) -> Result:
    """Runs a parameter and a command file (docs/input.md). `log` may be sys.stdout.write."""
    context = context_of(device)
    given = options(
        _c.km_pscf_options,
        input_prefix=input_prefix,
        output_prefix=output_prefix,
        precision=choose(_c.km_precision, precision),
        memory=memory,
        accelerate=accelerate,
        exact_stress=exact_stress,
        checkpoint_path=checkpoint,
        checkpoint_seconds=checkpoint_seconds,
        **reporters(context, _c.km_pscf_options, log),
    )
    job = (_c.km_pscf_run, context._handle, text(param), text(command))
    return Result(through_json(lambda path: context._call(*job, fill(given, json_path=path))))


def run_espresso(
    path: AnyPath,
    *,
    pseudo_dir: AnyPath | None = None,
    log: Callable[[str], object] | None = None,
    device: Device = "auto",
    **outputs: AnyPath | float,
) -> Result:
    """Runs a pw.x input (docs/dft.md).

    `outputs` are those of km_espresso_options in kmatter/espresso.h, as in density_path="rho.cube".
    """
    context = context_of(device)
    given = options(
        _c.km_espresso_options,
        pseudo_dir=pseudo_dir,
        **outputs,
        **reporters(context, _c.km_espresso_options, log),
    )
    job = (_c.km_espresso_run, context._handle, text(path))
    return Result(through_json(lambda json: context._call(*job, fill(given, json_path=json))))
