/* Prints the SCFT tables of docs/performance.md: bench_scft cpu|cuda [--peer PSCF] [name ...]
 * Each case's inputs, logs and results stay in scft/cases/NAME, beside this program. */
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "claims.h"
#include "files.h"
#include "process.h"
#include "roofline.h"

enum {
  CLAIMS = 5,
  RUNS = 2 /* of kmatter, whose best times count */
};

static const struct {
  const char *name;
  void (*print)(void);
} claims[CLAIMS] = {{"star", bench_star},
                    {"memory", bench_memory},
                    {"scaling", bench_scaling},
                    {"single", bench_single},
                    {"batch", bench_batch}};

typedef struct request {
  const char *device;
  bool on_gpu;
  char program[PATH_MAX];
  char peer[PATH_MAX]; /* or empty */
  int case_count;
  const bench_case *cases[BENCH_CASES];
  bool has_claim[CLAIMS];
} request;

/* Takes the cases and claims that are named, or all if none is. False if a name is left over. */
static bool choose(int count, char **names, request *asked) {
  int found = 0;
  for (int i = 0; i < BENCH_CASES + CLAIMS; i++) {
    const char *name = i < BENCH_CASES ? bench_cases[i].name : claims[i - BENCH_CASES].name;
    int mentions = 0;
    for (int n = 0; n < count; n++) {
      mentions += strcmp(names[n], name) == 0;
    }
    found += mentions;
    if (i >= BENCH_CASES) {
      asked->has_claim[i - BENCH_CASES] = count == 0 || mentions > 0;
    } else if (count == 0 || mentions > 0) {
      asked->cases[asked->case_count++] = &bench_cases[i];
    }
  }
  return found == count;
}

static bool read_arguments(int argc, char **argv, request *asked) {
  if (argc < 2) {
    return false;
  }
  asked->device = argv[1];
  asked->on_gpu = strcmp(argv[1], "cuda") == 0;
  int count = 0;
  char **names = argv + 2;
  for (int i = 2; i < argc; i++) {
    if (strcmp(argv[i], "--peer") == 0 && i + 1 < argc) {
      i++;
      bench_require(realpath(argv[i], asked->peer) != NULL, argv[i]);
    } else {
      names[count++] = argv[i];
    }
  }
  return (asked->on_gpu || strcmp(argv[1], "cpu") == 0) && choose(count, names, asked);
}

static void print_usage(void) {
  fprintf(stderr, "usage: bench_scft cpu|cuda [--peer PATH_OF_PSCF] [name ...]\nnames:");
  for (int i = 0; i < BENCH_CASES; i++) {
    fprintf(stderr, " %s", bench_cases[i].name);
  }
  for (int i = 0; i < CLAIMS; i++) {
    fprintf(stderr, " %s", claims[i].name);
  }
  fprintf(stderr, "\n");
}

static void print_quoted_peers(const bench_case *system, bench_run run) {
  double best = system->h100.pscf_solve;
  printf(" %.3g | %.3g |", best, system->h100.pscf_process);
  if (system->h100.langevin_solve > 0) {
    printf(" %.3g |", system->h100.langevin_solve);
    best = fmin(best, system->h100.langevin_solve);
  } else {
    printf(" |");
  }
  printf(" %.1f |", best / run.solve_seconds);
}

static void print_case(const request *asked, const bench_case *system) {
  bench_enter(system->name);
  bench_write_inputs(system);
  bench_run best = bench_run_kmatter(asked->program, asked->device, system);
  for (int i = 1; i < RUNS; i++) {
    const bench_run run = bench_run_kmatter(asked->program, asked->device, system);
    best.solve_seconds = fmin(best.solve_seconds, run.solve_seconds);
    best.process_seconds = fmin(best.process_seconds, run.process_seconds);
  }
  printf("| %s | %d | %d | %.3g | %.3g |", system->name, best.iterations, best.coarse_solves,
         best.solve_seconds, best.process_seconds);
  if (asked->peer[0] != 0) {
    const bench_run peer = bench_run_pscf(asked->peer, system);
    printf(" %d | %.3g | %.1f |", peer.iterations, peer.process_seconds,
           peer.process_seconds / best.process_seconds);
  } else if (asked->on_gpu) {
    print_quoted_peers(system, best);
  }
  printf("\n");
  bench_enter("..");
}

static void print_cases(request *asked) {
  char self[PATH_MAX];
  bench_require(realpath("/proc/self/exe", self) != NULL, "/proc/self/exe");
  bench_enter(dirname(self));
  bench_require(realpath("../kmatter", asked->program) != NULL, "../kmatter");
  bench_enter("scft");
  bench_enter("cases");
  const bool quotes = asked->on_gpu && asked->peer[0] == 0;
  const char *rule = "|---|---|---|---|---|";
  printf("| Case | Iterations | Coarse solves | Solve, s | Process, s |");
  if (quotes) {
    printf(" PSCF solve, s | PSCF process, s | langevin-fts solve, s | Best peer's solve over ours "
           "|\n%s---|---|---|---|\n",
           rule);
  } else if (asked->peer[0] != 0) {
    printf(" PSCF iterations | PSCF process, s | PSCF's process over ours |\n%s---|---|---|\n",
           rule);
  } else {
    printf("\n%s\n", rule);
  }
  for (int i = 0; i < asked->case_count; i++) {
    print_case(asked, asked->cases[i]);
  }
  if (quotes) {
    printf("\nThe peers' times are earlier ones from an H100 80GB HBM3: pscf_pg 1.3.3, and "
           "langevin-fts "
           "at commit 03969ab. They solved the same systems from similar starts, not from these "
           "files.\n");
  }
}

int main(int argc, char **argv) {
  request asked = {0};
  if (!read_arguments(argc, argv, &asked)) {
    print_usage();
    return 2;
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  const km_device device = asked.on_gpu ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
  if (asked.case_count > 0) {
    /* The starts are made on the CPU, so that the timed processes have to start the GPU themselves.
     */
    bench_open(KM_DEVICE_CPU, false);
    print_cases(&asked);
    bench_open(device, true);
    printf("\n");
    bench_ceilings();
  }
  bench_open(device, false);
  printf("\n%s\n", km_context_description(bench_context));
  if (asked.case_count > 0) {
    bench_rooflines(asked.case_count, asked.cases);
  }
  for (int i = 0; i < CLAIMS; i++) {
    if (asked.has_claim[i]) {
      claims[i].print();
    }
  }
  km_context_destroy(bench_context);
  return EXIT_SUCCESS;
}
