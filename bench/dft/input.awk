# Writes the pw.x input of one benchmark: awk -v name=si-64 -f input.awk
# The atoms of a supercell are moved a little off their sites, so that no symmetry helps.

function jitter(site, axis) {
  return shake * sin(12.9898 * site + 78.233 * axis)
}

# An orthogonal block of nx x ny x nz cubes, with `vacuum` empty cubes above it.
function crystal(symbol, file, side, sites, nx, ny, nz, vacuum, settings, kpoints,
                 basis, count, n, i, b) {
  count = split(sites, basis, " ") / 3
  print "&control\n  tprnfor = .true., tstress = .true., disk_io = 'none'\n/"
  printf "&system\n  ibrav = 0, nat = %d, ntyp = 1\n  %s\n/\n", count * nx * ny * nz, settings
  print "&electrons\n  conv_thr = 1e-8\n/"
  printf "ATOMIC_SPECIES\n  %s 1.0 %s\nK_POINTS %s\n", symbol, file, kpoints
  printf "CELL_PARAMETERS bohr\n  %.6f 0 0\n  0 %.6f 0\n  0 0 %.6f\n", side * nx, side * ny,
         side * (nz + vacuum)
  print "ATOMIC_POSITIONS bohr"
  for (i = 0; i < nx * ny * nz; i++) {
    for (b = 0; b < count; b++) {
      n++
      printf "  %s %.6f %.6f %.6f\n", symbol,
             side * (i % nx + basis[3 * b + 1] / 4) + jitter(n, 1),
             side * (int(i / nx) % ny + basis[3 * b + 2] / 4) + jitter(n, 2),
             side * (int(i / nx / ny) + basis[3 * b + 3] / 4) + jitter(n, 3)
    }
  }
}

function silicon(cubes, kpoints) {
  crystal("Si", "Si.pbe-nl-rrkjus_psl.1.0.0.UPF", 10.33, fcc " 1 1 1 1 3 3 3 1 3 3 3 1",
          cubes, cubes, cubes, 0, "ecutwfc = 30, ecutrho = 240", kpoints)
}

function copper(nx, ny, nz, vacuum, kpoints) {
  crystal("Cu", "Cu.pz-d-rrkjus.UPF", 6.73, fcc, nx, ny, nz, vacuum,
          "ecutwfc = 30, ecutrho = 300, " metal, kpoints)
}

BEGIN {
  shake = 0.05
  fcc = "0 0 0 0 2 2 2 0 2 2 2 0"
  metal = "occupations = 'smearing', smearing = 'mv', degauss = 0.02"
  if (name == "si-8") {
    silicon(1, "automatic\n  4 4 4 1 1 1")
  } else if (name == "si-64") {
    silicon(2, "gamma")
  } else if (name == "si-216") {
    silicon(3, "gamma")
  } else if (name == "fe-2") {
    crystal("Fe", "Fe.pbe-nd-rrkjus.UPF", 5.42, "0 0 0 2 2 2", 1, 1, 1, 0,
            "ecutwfc = 35, ecutrho = 350, nspin = 2, starting_magnetization(1) = 0.3, " metal,
            "automatic\n  6 6 6 1 1 1")
  } else if (name == "cu-32") {
    copper(2, 2, 2, 0, "automatic\n  2 2 2 1 1 1")
  } else if (name == "cu-slab-72") {
    copper(3, 3, 2, 2, "gamma")
  } else {
    print "there is no benchmark '" name "'; see bench/dft/input.awk" > "/dev/stderr"
    exit 2
  }
}
