"""Time and peak memory of `kmatter dft` at a usual size and at ten times it (docs/dft.md).

Usage: python3 bench/dft/growth.py [word ...] runs the rows whose names hold one of the words.
Each run has one thread and one iteration, or none where a row says "plan".
"""

import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import product
from pathlib import Path

PROGRAM = os.environ.get("KMATTER", str(Path(__file__).parents[2] / "build" / "kmatter"))
DIAMOND = [(0, 0, 0), (0, 2, 2), (2, 0, 2), (2, 2, 0), (1, 1, 1), (1, 3, 3), (3, 1, 3), (3, 3, 1)]


def pseudopotential(points: int = 1000, projectors: int = 2, is_soft: bool = False) -> str:
    """A made-up atom with four electrons."""
    radii = [10 * (i + 1) / points for i in range(points)]

    def section(name: str, function: Callable[[float], float], attributes: str = "") -> str:
        values = " ".join(f"{function(r):.12e}" for r in radii)
        return f"<{name} {attributes}>\n{values}\n</{name}>\n"

    text = f"""<UPF><PP_HEADER element="Si" functional="PZ" z_valence="4" mesh_size="{points}"
        number_of_proj="{projectors}" is_ultrasoft="{is_soft}"/><PP_MESH>"""
    text += section("PP_R", lambda r: r) + section("PP_RAB", lambda _: 10 / points) + "</PP_MESH>"
    text += section("PP_LOCAL", lambda r: -8 * math.erf(r / 1.5) / r)
    text += section("PP_RHOATOM", lambda r: r * r * math.exp(-r * r / 4)) + "<PP_NONLOCAL>"
    for n in range(projectors):
        attributes = f'angular_momentum="{n % 2}" cutoff_radius_index="{points // 3}"'
        text += section(f"PP_BETA.{n + 1}", lambda r: r * r * math.exp(-r * r), attributes)
    pairs = list(product(range(projectors), repeat=2))
    text += f"<PP_DIJ>{' '.join(str(int(n == m)) for n, m in pairs)}</PP_DIJ><PP_AUGMENTATION>"
    for n, m in pairs:
        if is_soft and n <= m:
            text += section(f"PP_QIJ.{n + 1}.{m + 1}", lambda r: 1e-4 * r * r * math.exp(-r * r))
    return text + "</PP_AUGMENTATION></PP_NONLOCAL></UPF>\n"


def crystal(
    cubes: tuple[int, int, int] = (1, 1, 1),
    *,
    control: str = "",
    system: str = "",
    kinds: int = 1,
    vacancies: int = 0,
    kpoints: str = "gamma",
) -> str:
    """Cubes of diamond silicon."""
    places = [
        " ".join(f"{(cube[i] + site[i] / 4) / cubes[i]:.12f}" for i in range(3))
        for cube in product(*map(range, cubes))
        for site in DIAMOND
    ]
    del places[len(places) - vacancies :]
    species = "".join(f"Si{kind} 28 atom.upf\n" for kind in range(kinds))
    atoms = "".join(f"Si{index % kinds} {place}\n" for index, place in enumerate(places))
    return f"""&control disk_io = 'none', pseudo_dir = '.', tprnfor = .true., {control} /
        &system ibrav = 8, A = {5.43 * cubes[0]}, B = {5.43 * cubes[1]}, C = {5.43 * cubes[2]}
          nat = {len(places)}, ntyp = {kinds}, ecutwfc = 4, {system} /
        &electrons electron_maxstep = 1, scf_must_converge = .false. /
        ATOMIC_SPECIES\n{species}ATOMIC_POSITIONS crystal\n{atoms}K_POINTS {kpoints}\n"""


def grid(size: int) -> str:
    return f"automatic\n{size} {size} {size} 0 0 0"


def rows(is_large: bool) -> dict[str, Callable[[], tuple[str, str]]]:
    """Each row's input and pseudopotential."""
    scale = 10 if is_large else 1
    side = scale ** (1 / 3)
    atom = pseudopotential
    block = (4, 4, 5) if is_large else (2, 2, 2)
    plan = "nstep = 0"
    tetrahedra = "occupations = 'tetrahedra', ecutwfc = 2"
    mesh = "nr1 = {0}, nr2 = {0}, nr3 = {0}".format(round(60 * side))
    return {
        "atoms: 64, 640": lambda: (crystal(block, system="ecutwfc = 2"), atom()),
        "atoms, plan: 511, 4095": lambda: (
            crystal(
                (8,) * 3 if is_large else (4,) * 3,
                control=plan,
                vacancies=1,
                system="ecutwfc = 1, nbnd = 1, tot_charge = " + str(16378 if is_large else 2042),
            ),
            atom(),
        ),
        "species: 4, 40": lambda: (crystal((2, 2, 2), kinds=4 * scale), atom()),
        "k-points: 6^3, 13^3": lambda: (
            crystal(system="nosym = .true., ecutwfc = 2", kpoints=grid(round(6 * side))),
            atom(),
        ),
        "tetrahedra: 12^3, 26^3": lambda: (
            crystal(system=tetrahedra, kpoints=grid(round(12 * side))),
            atom(),
        ),
        "bands: 32, 320": lambda: (crystal(system=f"ecutwfc = 20, nbnd = {32 * scale}"), atom()),
        "cutoff: 40, 186 Ry": lambda: (crystal(system=f"ecutwfc = {40 * side**2:.0f}"), atom()),
        "mesh: 60^3, 129^3": lambda: (crystal(system=mesh), atom()),
        "UPF mesh: 2000, 20000": lambda: (crystal(), atom(2000 * scale, 4, True)),
        "projectors: 3, 30": lambda: (crystal(), atom(1000, 3 * scale, True)),
        "line: 0.7, 7 MB": lambda: (crystal(control="iprint=1 " * 77777 * scale), atom()),
    }


def measure(text: str, atom: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pw.in").write_text(text)
        Path(folder, "atom.upf").write_text(atom)
        command = [
            str(Path(PROGRAM).resolve()),
            "dft",
            "pw.in",
            "--quiet",
            "--device",
            "cpu",
            "-t",
            "1",
        ]
        timer = [shutil.which("time") or "/usr/bin/time", "-f", "%U %S %M"]
        done = subprocess.run(
            timer + command, cwd=folder, capture_output=True, text=True, check=False
        )
    if done.returncode != 0:
        sys.exit(done.stderr)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return f"{user + system:8.2f} s {kilobytes / 1000:6.0f} MB"


if __name__ == "__main__":
    for name in rows(False):
        if any(word in name for word in sys.argv[1:] or [""]):
            figures = [measure(*rows(is_large)[name]()) for is_large in (False, True)]
            print(f"{name:24}", *figures, flush=True)
