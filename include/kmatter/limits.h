/* The most that kmatter accepts, memory permitting. Anything larger is refused before work starts.
 * A later version may raise these, but never lowers them. */
#ifndef KMATTER_LIMITS_H
#define KMATTER_LIMITS_H

enum {
  KM_MAX_MESH_POINTS = 1000000000,
  KM_MAX_LINE_BYTES = 8000000, /* of a text file, but for our own JSON */
  KM_MAX_THREADS = 4096,

  /* Polymers. */
  KM_MAX_MONOMERS = 64,
  KM_MAX_BLOCKS = 4096,           /* over all polymers, solvents counted as one each */
  KM_MAX_CONTOUR_STEPS = 1000000, /* over all blocks */
  KM_MAX_RADIAL_POINTS = 1000000,
  KM_MAX_COMMANDS = 100000,
  KM_MAX_SWEEP_STEPS = 1000000,
  KM_MAX_ANALYZERS = 256, /* and as many Monte Carlo moves */

  /* Electrons. */
  KM_MAX_ATOMS = 10000,
  KM_MAX_ATOM_KINDS = 128,
  KM_MAX_BANDS = 15000,      /* of each spin; LAPACK counts a matrix's elements in 32 bits */
  KM_MAX_KPOINTS = 16000000, /* before symmetry reduces them */
  KM_MAX_CUTOFF_RY = 100000,
  KM_MAX_CELL_BOHR = 4000,     /* the length of a lattice vector */
  KM_MAX_DFT_MESH_SIZE = 4096, /* along one axis */
  KM_MAX_PSEUDO_POINTS = 100000,
  KM_MAX_RADIAL_FUNCTIONS = 32, /* of a pseudopotential's projectors */
  KM_MAX_ANGULAR_MOMENTUM = 3,

  /* Grains. */
  KM_MAX_DEGREE = 128,
  KM_MAX_MAP_POINTS = 2000000000, /* that a map's header states */
  KM_MAX_COLUMNS = 1024,
  KM_MAX_FILE_PHASES = 256,     /* of a map or a table */
  KM_MAX_TEXTURE_PHASES = 4096, /* of a job, such as the blocks of a .tex */
  KM_MAX_TEXTURE_REQUESTS = 72, /* in each list of figures or components */
  KM_MAX_TEXTURE_SAMPLES = 1000000,
  KM_MAX_MAP_SIZE = 4096, /* pixels along a side */
  KM_MAX_GRAINS = 2000000000,
  KM_MAX_SLIP_SYSTEMS = 48,
  KM_MAX_DEFORM_STEPS = 2000000,  /* over all loads */
  KM_MAX_DEFORM_DIRECTIONS = 3601 /* r-values, or points of a yield locus */
};

#endif
