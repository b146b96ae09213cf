/* Workers, ranks and interruptions must not change a diagram by a bit. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pscf/folder.h"

typedef struct outcome {
  km_status status;
  char boundaries[2048];
  int64_t resumed, found;
} outcome;

static int64_t number_at(const char *text, const char *words) {
  assert_non_null(strstr(text, words));
  return strtol(strstr(text, words) + strlen(words), NULL, 10);
}

static outcome solve(km_context *context, double chi_n, const char *journal) {
  km_mixture *mixture = NULL;
  assert_ok(km_mixture_create_diblock(test_context, 0.38, chi_n, 1, &mixture));
  km_diagram_options options;
  km_diagram_options_init(&options);
  const km_parameter parameters[] = {{KM_PARAMETER_BLOCK_LENGTH, {0, 0}},
                                     {KM_PARAMETER_BLOCK_LENGTH, {0, 1}},
                                     {KM_PARAMETER_CHI, {0, 1}}};
  const double rates[] = {1, -1, 1};
  options.x = (km_diagram_axis){"f", 0.38, 0.46, 2, parameters, rates};
  options.y = (km_diagram_axis){"chiN", chi_n, chi_n + 1, 1, parameters + 2, rates + 2};
  options.rows = 3;
  options.scan_points = 3;
  options.tolerance = 4e-4;
  options.candidate_count = 2;
  options.candidates = (const char *[]){"lam", "hex"};
  options.journal_path = journal;
  km_diagram *diagram = NULL;
  assert_int_equal(km_diagram_create(context, mixture, &options, &diagram), KM_OK);
  outcome own = {.status = km_diagram_solve(diagram)};
  for (int64_t index = 0; index < km_diagram_boundary_count(diagram); index++) {
    const km_diagram_boundary *next = km_diagram_boundaries(diagram) + index;
    const size_t used = strlen(own.boundaries);
    snprintf(own.boundaries + used, sizeof own.boundaries - used, "%s %s %a %a %a\n",
             next->between[0], next->between[1], next->x[0], next->y, next->error);
  }
  const char *text = NULL;
  assert_int_equal(km_diagram_text(diagram, KM_DIAGRAM_SUMMARY, &text), KM_OK);
  own.found = number_at(text, "States: ");
  own.resumed = number_at(text, "failed; ");
  km_diagram_destroy(diagram);
  km_mixture_destroy(mixture);
  return own;
}

static bool stop_part_way(void *user, const char *task, int64_t done, int64_t total) {
  (void)user;
  assert_non_null(strstr(task, "states"));
  assert_true(done <= total);
  return done < 10;
}

static km_context *new_context(int threads, bool use_mpi, km_progress progress) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = km_context_device(test_context);
  options.threads = threads;
  options.use_mpi = use_mpi;
  options.progress = progress;
  km_context *context = NULL;
  assert_int_equal(km_context_create(&options, &context), KM_OK);
  return context;
}

/* Each rank has a folder of its own, and rank 0's holds the journal. */
static void workers_and_ranks_give_the_same_bits(void **state) {
  (void)state;
  km_context *alone = new_context(1, false, NULL);
  km_context *shared = new_context(3, true, NULL);
  const char *ranks = getenv("EXPECTED_RANKS");
  assert_int_equal(km_context_rank_count(shared), ranks == NULL ? 1 : strtol(ranks, NULL, 10));
  const outcome first = solve(alone, 12, NULL);
  assert_int_equal(first.status, KM_OK);
  assert_non_null(strstr(first.boundaries, "hex lam"));
  assert_string_equal(solve(shared, 12, "journal").boundaries, first.boundaries);
  assert_int_equal(file_exists("journal"), km_context_rank(shared) == 0);
  const outcome again = solve(shared, 12, "journal");
  assert_string_equal(again.boundaries, first.boundaries);
  assert_true(again.resumed >= first.found);
  km_context_destroy(shared);
  km_context_destroy(alone);
}

static void a_stopped_run_resumes(void **state) {
  (void)state;
  const outcome whole = solve(test_context, 12, "whole");
  km_context *impatient = new_context(1, false, stop_part_way);
  assert_int_equal(mkdir("folder", 0777), 0);
  assert_int_equal(solve(impatient, 12, "folder").status, KM_CANCELLED);
  assert_int_equal(count_files("folder"), 1);
  km_context_destroy(impatient);
  outcome resumed = solve(test_context, 12, "folder");
  assert_true(resumed.resumed >= 10 && resumed.resumed < whole.found);
  assert_string_equal(resumed.boundaries, whole.boundaries);
  assert_int_equal(count_files("folder"), 0);

  /* A kill leaves the journal cut anywhere: in a record, or in its head. */
  struct stat facts;
  assert_int_equal(stat("whole", &facts), 0);
  for (int cut = 0; cut < 2; cut++) {
    assert_int_equal(truncate("whole", cut == 0 ? facts.st_size / 2 + 3 : 21), 0);
    resumed = solve(test_context, 12, "whole");
    assert_true(cut == 0 ? resumed.resumed > 5 && resumed.resumed < whole.found
                         : resumed.resumed == 0);
    assert_string_equal(resumed.boundaries, whole.boundaries);
  }

  /* Another job, or a file that is no journal, is refused and left alone. */
  assert_int_equal(solve(test_context, 12.5, "whole").status, KM_ERROR_INPUT);
  assert_true(solve(test_context, 12, "whole").resumed >= whole.found);
  put_file("notes", "a day's work");
  assert_int_equal(solve(test_context, 12, "notes").status, KM_ERROR_INPUT);
  assert_string_equal(file_text("notes"), "a day's work");
}

TEST_MAIN(FOLDER_TEST(workers_and_ranks_give_the_same_bits), FOLDER_TEST(a_stopped_run_resumes))
