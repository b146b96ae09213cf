/* Finds the ground state of silicon with one atom displaced, moves that atom along its force, and
 * compares the fall in energy with the work done. The pseudopotential is quantum-espresso-data's.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kmatter/kmatter.h>

static km_context *context;

static void check(km_status status) {
  if (status != KM_OK) {
    fprintf(stderr, "%s\n", km_context_message(context));
    km_context_destroy(context);
    exit(status);
  }
}

static km_pseudo *read_pseudo(const char *name) {
  const char *folder = getenv("ESPRESSO_PSEUDO");
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder != NULL ? folder : "/usr/share/espresso/pseudo",
           name);
  km_pseudo *pseudo = NULL;
  check(km_pseudo_read(context, path, &pseudo));
  return pseudo;
}

/* Gives the energy in Ry, and the force on the second atom along z in Ry / bohr. */
static double solve(km_dft *dft, double *force) {
  km_converge_options options;
  km_converge_options_init(&options);
  options.threshold = 1e-10;
  double energy = 0;
  double forces[2][3];
  check(km_dft_converge(dft, &options));
  check(km_dft_get_quantity(dft, KM_DFT_ENERGY, &energy));
  check(km_dft_get_forces(dft, &forces[0][0]));
  *force = forces[1][2];
  printf("energy %.8f Ry, force %.6f Ry/bohr\n", energy, *force);
  return energy;
}

/* The second atom is `lift` bohr above its site; positions are fractions of the cell's vectors. */
static void place(double side, double lift, double positions[2][3]) {
  positions[1][0] = positions[1][1] = 0.25 + lift / side;
  positions[1][2] = 0.25 - lift / side;
}

int main(int argc, char **argv) {
  km_context_options device;
  km_context_options_init(&device);
  device.device = argc > 1 && strcmp(argv[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
  check(km_context_create(&device, &context));

  const double side = 10.2; /* of the cube, in bohr */
  const double half = side / 2;
  const double lifts[2] = {0.1, 0.05};
  double positions[2][3] = {{0}};
  place(side, lifts[0], positions);
  km_pseudo *silicon = read_pseudo("Si.pz-vbc.UPF");
  const km_structure crystal = {.cell = {0, half, half, half, 0, half, half, half, 0},
                                .atoms = 2,
                                .positions = &positions[0][0],
                                .kinds = (int[]){0, 0},
                                .kind_count = 1,
                                .pseudos = (const km_pseudo *[]){silicon}};
  km_dft_options options;
  km_dft_options_init(&options);
  check(km_pseudo_functional(silicon, &options.functional));
  options.cutoff = 12;
  options.sampling = KM_SAMPLING_GRID;
  options.k_grid[0] = options.k_grid[1] = options.k_grid[2] = 2;

  km_dft *dft = NULL;
  double forces[2];
  check(km_dft_create(context, &crystal, &options, &dft));
  const double first = solve(dft, &forces[0]);
  place(side, lifts[1], positions); /* this keeps the symmetry that the solver found */
  check(km_dft_set_geometry(dft, NULL, &positions[0][0]));
  const double fall = first - solve(dft, &forces[1]);
  const double work = (forces[0] + forces[1]) / 2 * (lifts[1] - lifts[0]);
  printf("the energy fell by %.6f Ry, and the force did %.6f Ry of work\n", fall, work);

  km_dft_destroy(dft);
  km_pseudo_destroy(silicon);
  km_context_destroy(context);
  return !(fall > 0 && fabs(work - fall) < 0.01 * fall);
}
