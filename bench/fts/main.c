/* Brownian steps of a symmetric diblock melt at chi N = 12, whose cell of 16^3 points is replicated
 * to larger meshes; and the same steps by PSCF, if its program is named. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "../scft/files.h"
#include "../scft/process.h"

enum {
  BASE = 16,
  BASE_POINTS = BASE * BASE * BASE,
  SETTLING_STEPS = 100
};

static const double base_edge = 3.2, chi = 12, ds = 0.02, monomer_volume = 0.01, epsilon = 1e-4;
static const km_fts_move move = {.kind = KM_FTS_LEIMKUHLER_MATTHEWS, .step = 0.05};

static km_field field_of(int size, const double *w) {
  return (km_field){.cell = {KM_LATTICE_CUBIC, {base_edge * size / BASE}},
                    .mesh = {3, {size, size, size}},
                    .columns = 2,
                    .values = w};
}

static km_fts *start(const km_field *field) {
  const km_block blocks[] = {{0, 0.5, {0, 1}}, {1, 0.5, {1, 2}}};
  km_mixture *mixture = NULL;
  bench_check(km_mixture_create(bench_context, KM_CHAIN_THREAD, 2, (double[]){1, 1}, &mixture));
  bench_check(km_mixture_add_polymer(mixture, 2, blocks, KM_FIXED_PHI, 1));
  bench_check(km_mixture_set(mixture, (km_parameter){KM_PARAMETER_CHI, {0, 1}}, chi));
  km_fts_options options;
  km_fts_options_init(&options);
  options.ds = ds;
  options.monomer_volume = monomer_volume;
  options.epsilon = epsilon;
  options.norm = KM_NORM_EUCLIDEAN;
  options.max_history = 40;
  options.seed = (uint64_t)field->mesh.size[0];
  km_fts *fts = NULL;
  bench_check(km_fts_create(bench_context, mixture, &field->mesh, &field->cell, &options, &fts));
  km_mixture_destroy(mixture);
  bench_check(km_fts_set_w(fts, field->values));
  bench_check(km_fts_compress(fts));
  return fts;
}

/* The fields of the small cell: from a file, or else settled from a uniform melt. */
static void find_base(const char *path, double *w) {
  if (path != NULL) {
    km_field_options options;
    km_field_options_init(&options);
    options.mesh = field_of(BASE, w).mesh;
    km_field *field = NULL;
    bench_check(km_field_read(bench_context, path, &options, &field));
    bench_require(field->columns == 2, "a start of two monomers");
    memcpy(w, field->values, sizeof(double[2 * BASE_POINTS]));
    km_field_destroy(field);
    return;
  }
  const km_field uniform = field_of(BASE, w);
  km_fts *fts = start(&uniform);
  for (int step = 0; step < SETTLING_STEPS; step++) {
    bench_check(km_fts_step(fts, 1, &move, NULL));
  }
  bench_check(km_fts_get_w(fts, w));
  km_fts_destroy(fts);
}

static double *replicate(const double *base, int64_t size) {
  double *w = bench_host(2 * size * size * size, sizeof *w);
  for (int64_t at = 0; at < 2 * size * size * size; at++) {
    int64_t from = at / (size * size * size);
    for (int64_t stride = size * size; stride > 0; stride /= size) {
      from = from * BASE + at / stride % BASE;
    }
    w[at] = base[from];
  }
  return w;
}

static void write_inputs(const km_field *field, int steps) {
  const int size = (int)field->mesh.size[0];
  bench_check(km_field_write(bench_context, "w.rf", KM_FIELD_RGRID, field));
  FILE *param = fopen("param", "w");
  FILE *command = fopen("command", "w");
  bench_require(param != NULL && command != NULL, "param and command");
  fprintf(param,
          "System{\n Mixture{\n  nMonomer 2\n  monomers[\n 1.0\n 1.0\n ]\n  nPolymer 1\n"
          "  Polymer{\n   type linear\n   nBlock 2\n   blocks[\n 0 0.5\n 1 0.5\n ]\n"
          "   phi 1.0\n  }\n  vMonomer %g\n  ds %g\n }\n"
          " Interaction{\n  chi(\n 1 0 %g\n )\n }\n"
          " Domain{\n  mesh %d %d %d\n  lattice cubic\n }\n"
          " BdSimulator{\n  seed 1\n  LMBdStep{\n   mobility %g\n  }\n"
          "  LrAmCompressor{\n   epsilon %g\n   maxItr 200\n   maxHist 40\n   verbose 0\n"
          "   errorType normResid\n  }\n"
          "  AnalyzerManager{\n   StepLogger{\n    interval 1000\n   }\n  }\n }\n}\n",
          monomer_volume, ds, chi, size, size, size, move.step, epsilon);
  fprintf(command, "READ_W_RGRID w.rf\nCOMPRESS\nCLEAR_TIMERS\nSIMULATE %d\nFINISH\n", steps);
  bench_require(fclose(param) == 0 && fclose(command) == 0, "param and command");
}

static void print_row(const double *base, int size, int steps, const char *peer) {
  double *w = replicate(base, size);
  const km_field field = field_of(size, w);
  km_fts *fts = start(&field);
  const double solves = km_fts_statistic_value(fts, KM_FTS_SOLVES);
  const double begin = bench_seconds();
  for (int step = 0; step < steps; step++) {
    bench_check(km_fts_step(fts, 1, &move, NULL));
  }
  const double seconds = (bench_seconds() - begin) / steps;
  printf("| %d^3 | %.3g | %.1f |", size, 1e3 * seconds,
         (km_fts_statistic_value(fts, KM_FTS_SOLVES) - solves) / steps);
  km_fts_destroy(fts);
  if (peer != NULL) {
    write_inputs(&field, steps);
    bench_time_process((const char *[]){peer, "-d", "3", "-p", "param", "-c", "command", NULL},
                       "pscf.log");
    const double theirs = bench_last_value("pscf.log", "time / nStep");
    printf(" %.4g | %.1f | %.1f |", 1e3 * theirs,
           bench_last_value("pscf.log", "MDE counter") / steps, theirs / seconds);
  }
  printf("\n");
  free(w);
}

static int usage(void) {
  fprintf(stderr, "usage: bench_fts [-d cpu|cuda] [-n STEPS] [-p PSCF_PROGRAM] [-w START] SIZE...\n"
                  "Sizes are multiples of 16. START is an r-grid of 16^3 points. PSCF's files are "
                  "written to the working directory.\n");
  return 2;
}

int main(int argc, char **argv) {
  const char *given[128] = {['d'] = "cpu", ['n'] = "20"};
  for (int option; (option = getopt(argc, argv, "d:n:p:w:")) != -1;) {
    given[option] = option == '?' ? "" : optarg;
  }
  const int steps = (int)strtol(given['n'], NULL, 10);
  const bool on_gpu = strcmp(given['d'], "cuda") == 0;
  if (given['?'] != NULL || optind == argc || steps < 1 ||
      (!on_gpu && strcmp(given['d'], "cpu") != 0)) {
    return usage();
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  bench_open(on_gpu ? KM_DEVICE_CUDA : KM_DEVICE_CPU, false);
  static double base[2 * BASE_POINTS];
  find_base(given['w'], base);
  printf("%s\n\n| Mesh | Step, ms | Solves a step |%s\n|---|---|---|%s\n",
         km_context_description(bench_context),
         given['p'] == NULL ? "" : " PSCF's step, ms | PSCF's solves | PSCF's step over ours |",
         given['p'] == NULL ? "" : "---|---|---|");
  for (int i = optind; i < argc; i++) {
    const long size = strtol(argv[i], NULL, 10);
    if (size < BASE || size > 1024 || size % BASE != 0) {
      return usage();
    }
    print_row(base, (int)size, steps, given['p']);
  }
  km_context_destroy(bench_context);
  return EXIT_SUCCESS;
}
