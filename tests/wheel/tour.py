"""What a user does first with an installed wheel. scripts/test-wheel runs it in an empty folder."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from ase.build import bulk
from matplotlib.image import imread

import kmatter
from kmatter.ase import Kmatter


def command(*words: str) -> str:
    program = Path(sys.prefix, "bin", "kmatter")
    return subprocess.run([program, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def check_picture(path: str) -> None:
    assert imread(path)[..., :3].std() > 0.05, f"{path} is blank"
    print("drew", path)


assert Path(kmatter.__file__).is_relative_to(sys.prefix)
assert kmatter.__version__ in command("info")

gyroid = kmatter.solve_phase(kmatter.Mixture.diblock(0.36, 20), "gyroid")
assert abs(gyroid.free_energy - 2.93375) < 2e-5
gyroid.plot(path="gyroid.png")
check_picture("gyroid.png")

silicon = bulk("Si", a=5.4)
silicon.calc = Kmatter(pseudopotentials={"Si": "Si.pz-vbc.UPF"}, cutoff=12, kpts=(4, 4, 4))
silicon.get_potential_energy()
bands = silicon.calc.bands(silicon.cell.bandpath("LGX", npoints=30), bands=8)
assert 0.3 < bands["eigenvalues_ev"][:, 4].min() - bands["highest_occupied_ev"] < 0.7
bands.plot(path="silicon.png")
check_picture("silicon.png")

goss = np.random.default_rng(1).normal([0, 45, 0], 5, (1000, 3))
texture = kmatter.analyse_texture(kmatter.Orientations(goss, "m-3m", degrees=True))
assert texture.odf().pole_figure("110", [0, 0, 1]) > 3
texture.plot(path="texture.png")
check_picture("texture.png")

command("scft", "--phase", "hex", "--f", "0.3", "--chiN", "20", "--json", "hex.json")
assert json.loads(Path("hex.json").read_text())["converged"]
command("plot", "hex.json", "-o", "hex.png")
check_picture("hex.png")

drop_in = Path(command("info", "--drop-in").strip(), "pscf_pc")
subprocess.run([drop_in, "--help"], check=True, stdout=subprocess.DEVNULL)
