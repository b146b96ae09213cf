/* The CPU's interpreter of programs (program.h), in the precision km_real. */
#ifndef KM_SCFT_PROPAGATION_CPU_INTERPRETER_H
#define KM_SCFT_PROPAGATION_CPU_INTERPRETER_H

#include <omp.h>

#include "scft/propagation/cpu/fft_pass.h"
#include "scft/propagation/cpu/matrix_pass.h"
#include "scft/propagation/cpu/quarter_pass.h"
#include "scft/propagation/cpu/recurrence.h"
#include "scft/propagation/cpu/split_pass.h"
#include "scft/propagation/cpu/teams.h"

enum {
  PICK_CHUNK = 512
};

ALWAYS_INLINE void pick_orbits(km_finish finish, km_workspace workspace, int field, int64_t start,
                               int64_t end, const int32_t *gather, const km_real *source) {
  if (gather == NULL) {
    finish_orbits(finish, workspace, field, start, end, source);
    return;
  }
  for (int64_t i = start; i < end; i++) {
    km_finish_orbit(&workspace, finish, field, i, source[gather[i]]);
  }
}

static void pick_chunk(const km_stage *stage, const km_workspace *workspace, int field,
                       int64_t chunk) {
  const int64_t start = chunk * PICK_CHUNK;
  const int64_t end = km_min(start + PICK_CHUNK, stage->pass.outputs);
  const int32_t *gather = stage->pass.gather;
  const km_real *source = km_field_array(workspace, field, stage->source);
  if (stage->finish != KM_FINISH_STORE) {
    WITH_FINISH(stage, pick_orbits, *workspace, field, start, end, gather, source);
    return;
  }
  km_real *restrict target = km_field_array(workspace, field, stage->target);
  for (int64_t i = start; i < end; i++) {
    target[i] = source[gather[i]];
  }
}

/* Counts the independent work items in a pass over one field. One thread does each item, in the
 * same way whichever thread that is, so that the bits do not depend on the number of threads. */
static int64_t item_count(const km_pass *pass) {
  switch (pass->kind) {
  case KM_PASS_MATRIX:
    return km_divide_up(pass->lines, pass->split.blocks > 0 ? SPLIT_LINES : KM_TILE);
  case KM_PASS_QUARTERED:
    return quartered_items(pass);
  case KM_PASS_RECURRENCE:
    return km_divide_up(pass->outputs, RECURRENCE_CHUNK);
  case KM_PASS_PICK:
    return km_divide_up(pass->outputs, PICK_CHUNK);
  case KM_PASS_FORWARD_COLUMNS:
  case KM_PASS_BACKWARD_COLUMNS:
    return km_divide_up(pass->outputs, 2L * KM_FFT_COLUMNS);
  default:
    return pass->lines;
  }
}

static void run_item(const km_stage *stage, const km_workspace *workspace, int field, int64_t item,
                     turn own) {
  const km_pass_kind kind = stage->pass.kind;
  if (kind == KM_PASS_MATRIX && stage->pass.split.blocks > 0) {
    split_item(stage, workspace, field, item, own);
  } else if (kind == KM_PASS_MATRIX) {
    matrix_tile(stage, workspace, field, item);
  } else if (kind == KM_PASS_QUARTERED) {
    quartered_item(stage, workspace, field, item);
  } else if (kind == KM_PASS_PICK) {
    pick_chunk(stage, workspace, field, item);
  } else if (kind == KM_PASS_FORWARD || kind == KM_PASS_BACKWARD) {
    transform_line(stage, workspace, field, item);
  } else {
    transform_columns(stage, workspace, field, item);
  }
}

/* A range, and the step that it has reached. */
typedef struct progress {
  const km_program *program;
  const km_run *run;
  int range, step;
  km_workspace workspace;
} progress;

/* Does one of `shares` equal shares of a stage. */
static void run_share(const progress *at, const km_stage *stage, int share, int shares) {
  const int64_t tasks = item_count(&stage->pass) * stage->fields;
  const int64_t first = shares == 1 ? 0 : tasks * share / shares;
  const int64_t end = shares == 1 ? tasks : tasks * (share + 1) / shares;
  if (stage->pass.kind == KM_PASS_RECURRENCE) {
    recur_chunks(at->program, at->run, at->range, at->step, first, end, shares > 1);
    return;
  }
  /* Task t is item t / fields of field t % fields. */
  for (int field = 0; field < stage->fields; field++) {
    const int64_t last = km_divide_up(end - field, stage->fields);
    const int64_t start = km_divide_up(first - field, stage->fields);
    for (int64_t item = start; item < last; item++) {
      run_item(stage, &at->workspace, field, item,
               (turn){shares > 1, item == start, item == last - 1});
    }
  }
}

static void load_share(const progress *at, int share, int shares) {
  const km_workspace workspace = at->workspace;
  const int64_t chunks = km_divide_up(at->program->orbits, RECURRENCE_CHUNK);
  const int64_t start = chunks * share / shares * RECURRENCE_CHUNK;
  const int64_t end = km_min(chunks * (share + 1) / shares * RECURRENCE_CHUNK, at->program->orbits);
#pragma omp simd
  for (int64_t orbit = start; orbit < end; orbit++) {
    km_load_slice(&workspace, orbit, km_boltzmann_factor(&workspace, orbit),
                  workspace.start[orbit]);
  }
  if (has_slots(at->program)) {
    fill_slots(at->program->laplacian, at->program->laplacian.count, workspace.scratch, start, end);
  }
}

/* Takes a range through all its steps, together with the rest of the member's team. */
static void run_range(const km_program *program, const km_run *run, int range, km_member *member) {
  progress at = {program, run, range, .workspace = km_workspace_open(program, run, range)};
  for (int share; program->loads && (share = km_member_next(member)) >= 0;) {
    load_share(&at, share, member->size);
  }
  const km_stage *last = program->stages + program->stage_count;
  for (; at.step < km_range_steps(run, range); at.step++) {
    km_begin_step(&at.workspace, at.step);
    for (const km_stage *first = program->stages, *end = first; first < last; first = end) {
      do {
        end++;
      } while (end < last && end->is_independent);
      for (int share; (share = km_member_next(member)) >= 0;) {
        for (const km_stage *stage = first; stage < end; stage++) {
          run_share(&at, stage, share, member->size);
        }
      }
    }
  }
}

/* Does the work of one thread of the teams. */
static void run_member(const km_program *program, const km_run *run, const km_teams *teams,
                       km_share *shares, int thread) {
  const km_team *team = teams->teams;
  int first = 0;
  for (; first + team->size <= thread; team++) {
    first += team->size;
  }
  km_member member = {.shares = shares + first, .size = team->size, .rank = thread - first};
  for (int range = team->first_range; range < team->end_range; range++) {
    run_range(program, run, range, &member);
  }
}

static km_status run_program(km_context *context, const km_program *program, const km_run *run) {
  int64_t tasks[KM_MAX_STAGES];
  for (int s = 0; s < program->stage_count; s++) {
    tasks[s] = item_count(&program->stages[s].pass) * program->stages[s].fields;
  }
  km_teams teams;
  const double work = program->nanoseconds * run->steps * run->range_count;
  km_teams_form(program, run, tasks, km_threads_limit(context, work), &teams);
  km_share shares[teams.threads];
  memset(shares, 0, sizeof shares);
  const int active = km_threads_gather(context, teams.threads);
  if (active == 1) {
    run_member(program, run, &teams, shares, 0);
    return KM_OK;
  }
  const double start = km_seconds();
  double delay = 0;
#pragma omp parallel num_threads(active)
  {
    const double own_delay = km_seconds() - start;
    if (own_delay > KM_LATE_SECONDS) {
#pragma omp atomic write
      delay = own_delay;
    }
    for (int thread = omp_get_thread_num(); thread < teams.threads;
         thread += omp_get_num_threads()) {
      run_member(program, run, &teams, shares, thread);
    }
  }
  if (delay > 0) {
    km_threads_note_delay(context, delay);
  }
  return KM_OK;
}

#endif
