"""How runs start, stop, fail and go on."""

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import COMMAND, PSEUDO, Runner, example, setting
from pytest import approx

RESTART = setting("CONTROL", "restart_mode = 'restart'")
SAVED = Path("out/silicon.kmatter")
DISPLACED = ("Si 0.25 0.25 0.25", "Si 0.27 0.26 0.25")


def silicon(*edits: tuple[str, str]) -> str:
    return example("silicon/scf.in", ("= 16", "= 8"), ("4 4 4", "2 2 2"), *edits)


def bands(*edits: tuple[str, str]) -> str:
    return example("silicon/bands.in", ("= 16", "= 8"), *edits)


@pytest.mark.parametrize(
    "flags",
    [
        "pw.in",
        "-i pw.in",
        "-nk 2 -in pw.in",
        "-inp pw.in -ndiag 1",
        "-input=pw.in -pd .true.",
        "-- pw.in",
    ],
)
def test_pw_x_flags_and_a_dry_run(run: Runner, flags: str) -> None:
    dry = run(silicon(setting("CONTROL", "nstep = 0")), *flags.split())
    assert dry.result["n_kpoints"] == 2 and "total_energy_ry" not in dry.result
    assert "Estimated max dynamical RAM" in dry.log and not SAVED.exists()


def test_the_environment_names_the_folders(run: Runner, monkeypatch: pytest.MonkeyPatch) -> None:
    text = silicon(("outdir", "! outdir"), ("pseudo_dir", "! pseudo_dir"))
    monkeypatch.setenv("ESPRESSO_TMPDIR", "deep/scratch")
    monkeypatch.setenv("ESPRESSO_PSEUDO", "nowhere")
    assert "input:17: the pseudopotential nowhere/Si.pz-vbc.UPF" in run(text, status=2).errors
    assert run(text, "--pseudo-dir", PSEUDO, "--quiet").log == ""
    assert Path("deep/scratch/silicon.kmatter").exists()


@pytest.mark.parametrize(
    ("edit", "flags", "words"),
    [
        (("Si.pz-vbc", "O.pz-kjpaw"), "", "PAW"),
        (("Si.pz-vbc", "O.blyp-mt"), "", "BLYP"),
        (setting("SYSTEM", "input_dft = 'hse'"), "", "'hse' is not supported"),
        (setting("SYSTEM", "nbnd = 2"), "", "bands"),
        (("'scf'", "'nscf'"), "", "first run kmatter with calculation = 'scf'"),
        (("'out'", "'pw.in/out'"), "", "pw.in/out"),
        (("", ""), "pw.in --density ./pw.in", "would overwrite the input"),
        (("", ""), "--dos missing/dos.dat", "does not exist"),
        (("", ""), "--spin-density spin.cube", "set nspin = 2"),
        (("", ""), "-ni 2", "images"),
    ],
)
def test_refusals_come_before_any_work(
    run: Runner, edit: tuple[str, str], flags: str, words: str
) -> None:
    refused = run(silicon(edit), *flags.split(), status=2)
    assert words in refused.errors and refused.log == "" and refused.result == {}


@pytest.mark.parametrize(
    "limit",
    [setting("ELECTRONS", "electron_maxstep = 3"), setting("CONTROL", "max_seconds = 1e-6")],
)
def test_a_run_that_stops_short_goes_on(run: Runner, limit: tuple[str, str]) -> None:
    whole = run(silicon(setting("CONTROL", "disk_io = 'none'")))
    assert not SAVED.parent.exists()
    stopped = run(silicon(limit), status=1)
    assert "restart_mode = 'restart'" in stopped.errors and not stopped.result["converged"]
    assert "JOB DONE" not in stopped.log and "!" not in stopped.log
    assert "not converged" in run(bands()).errors
    resumed = run(silicon(RESTART))
    assert resumed.result["total_energy_ry"] == approx(whole.result["total_energy_ry"], abs=1e-8)
    again = run(silicon(setting("ELECTRONS", "startingpot = 'file'")))
    assert again.result["scf_iterations"] < whole.result["scf_iterations"] - 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_restart_file(run: Runner, number: signal.Signals) -> None:
    endless = setting("ELECTRONS", "electron_maxstep = 100000, mixing_beta = 1e-6, mixing_ndim = 1")
    Path("pw.in").write_text(silicon(endless))
    with subprocess.Popen(
        [*COMMAND, "pw.in"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        assert process.stdout is not None and any("iteration #" in line for line in process.stdout)
        process.send_signal(number)
        assert str(SAVED) in process.communicate(timeout=60)[1]
    assert process.returncode == -number
    assert "initial density is read" in run(silicon(RESTART)).log


def test_an_exit_file_stops_one_run(run: Runner) -> None:
    Path("silicon.EXIT").touch()
    assert "silicon.EXIT asked to stop" in run(silicon(), status=1).errors
    assert run(silicon(RESTART)).result["converged"]


@pytest.mark.parametrize("calculation", ["'relax'", "'vc-relax'"])
def test_a_relaxation_goes_on_with_its_history(run: Runner, calculation: str) -> None:
    edits = (("'scf'", calculation), ("Si 0.25 0.25 0.25", "Si 0.26 0.26 0.26"))
    whole = run(silicon(*edits)).result
    stopped = run(silicon(*edits, setting("CONTROL", "nstep = 2")), status=1)
    assert "nstep" in stopped.errors and len(stopped.result["steps"]) == 2
    resumed = run(silicon(*edits, RESTART)).result
    assert resumed["bfgs_steps"] == whole["bfgs_steps"] == len(resumed["steps"]) + 1
    positions = np.array(whole["final_positions_bohr"])
    assert resumed["final_positions_bohr"] == approx(positions, abs=1e-3)
    from_file = run(silicon(("ATOMIC_S", "&IONS ion_positions = 'from_file' /\nATOMIC_S"))).result
    assert from_file["total_energy_ry"] == approx(resumed["total_energy_ry"], abs=1e-7)
    after = run(bands())
    assert "positions differ" in after.errors
    assert after.result["final_positions_bohr"] == approx(positions, abs=1e-3)


def test_a_wrong_restart_file_is_refused_and_kept(run: Runner) -> None:
    assert "starts from free atoms" in run(silicon(RESTART)).errors
    good = SAVED.read_bytes()
    assert "other atoms" in run(bands(("Si.pz-vbc", "Si.pbe-rrkj")), status=2).errors
    middle = len(good) // 2
    for content, words in [
        (good[:middle], "cut off"),
        (b"", "cut off"),
        (good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :], "damaged"),
        (good[:16] + b"\x02" + good[17:], "version 2"),
        (b"text" * 100, "no restart file"),
    ]:
        SAVED.write_bytes(content)
        assert words in run(silicon(RESTART), status=2).errors
        assert SAVED.read_bytes() == content


@pytest.mark.skipif("KMATTER_MPIEXEC" not in os.environ, reason="kmatter was built without MPI")
def test_two_ranks_give_one_rank_s_result(run: Runner, monkeypatch: pytest.MonkeyPatch) -> None:
    text = silicon(DISPLACED, ("1e-9", "1e-12"))
    alone, levels = run(text).result, run(bands()).result["eigenvalues_ev"]
    for assignment in os.environ["KMATTER_MPI_ENVIRONMENT"].split():
        monkeypatch.setenv(*assignment.split("="))
    launcher = (os.environ["KMATTER_MPIEXEC"], "-n", "2")
    shared = run(text, "-nk", "2", launcher=launcher)
    assert shared.result["total_energy_ry"] == approx(alone["total_energy_ry"], abs=1e-9)
    assert shared.log.count("JOB DONE") == 1 and "2 MPI ranks" in shared.log
    path = run(bands(), "pw.in", launcher=launcher)
    assert path.result["eigenvalues_ev"] == approx(np.array(levels), abs=1e-3)
    assert path.errors.count("positions differ") == 1
