#include "scft/propagation/cpu/teams.h"

#include <math.h>

/* These nanoseconds are those of a server's cores, which lie far apart. The first is for a team to
 * meet, and the second for each thread that joins a run. */
static const double meeting_nanoseconds = 2000;
static const double thread_nanoseconds = 1000;
/* A thread must have this much of a run to do, since its data must first reach its cache. */
static const double least_work = 1.5e4;
/* A larger team must cut the time by this factor. */
static const double least_gain = 0.93;

/* Counts the values that a stage writes for one field, as a measure of its work. */
static double count_values(const km_pass *pass) {
  return (double)km_max(pass->lines, 1) * (double)km_max(pass->inputs, pass->outputs);
}

/* Gives the nanoseconds that it takes, for each of those values, to move data between the caches of
 * a team. A quartered pass moves whole cache lines, and only along the first axis. */
static double moving_cost(const km_stage *stage) {
  const km_pass *pass = &stage->pass;
  return pass->kind == KM_PASS_QUARTERED || pass->kind == KM_PASS_RECURRENCE ? 0.6
         : pass->slot_outputs != NULL                                        ? 1.8
                                                                             : 2.7;
}

/* Gives the time of one step for a team of several threads. */
static double shared_step(const km_program *program, const int64_t *tasks, int size) {
  double values = 0;
  double shared_values = 0;
  double nanoseconds = 0;
  for (int s = 0; s < program->stage_count; s++) {
    const km_stage *stage = &program->stages[s];
    const double own = stage->fields * count_values(&stage->pass);
    const double share = ceil((double)tasks[s] / size) / (double)km_max(tasks[s], 1);
    values += own;
    shared_values += own * share;
    nanoseconds += own * share * moving_cost(stage);
    nanoseconds += stage->is_independent ? 0 : meeting_nanoseconds;
  }
  return nanoseconds + program->nanoseconds * shared_values / values;
}

/* The time of a step with up to so many threads, and the size of team that gives it. */
typedef struct offer {
  double nanoseconds;
  int size;
} offer;

/* Gives each of `count` teams at least one range, and about an equal part of the steps. */
static void deal_ranges(const km_run *run, double steps, int count, km_teams *teams) {
  teams->count = teams->threads = count;
  int range = 0;
  double dealt = 0;
  for (int t = 0; t < count; t++) {
    km_team *team = &teams->teams[t];
    *team = (km_team){.size = 1, .first_range = range};
    const int limit = run->range_count - (count - 1 - t);
    do {
      team->steps += km_range_steps(run, range++);
    } while (range < limit &&
             dealt + team->steps + km_range_steps(run, range) / 2.0 <= steps * (t + 1) / count);
    team->end_range = range;
    dealt += team->steps;
  }
}

/* Offers each spare thread to the slowest team, as long as that shortens the run. Returns its time.
 */
static double deal_threads(const offer *offers, int most, int threads, km_teams *teams) {
  int extra[KM_MOST_TEAM_THREADS] = {0};
  double least = INFINITY;
  for (int spare = threads - teams->count; spare >= 0; spare--) {
    int slowest = 0;
    int used = 0;
    double longest = 0;
    for (int t = 0; t < teams->count; t++) {
      const double own = teams->teams[t].steps * offers[1 + extra[t]].nanoseconds;
      slowest = own > longest ? t : slowest;
      longest = fmax(longest, own);
      used += offers[1 + extra[t]].size;
    }
    if (longest + used * thread_nanoseconds < least) {
      least = longest + used * thread_nanoseconds;
      teams->threads = used;
      for (int t = 0; t < teams->count; t++) {
        teams->teams[t].size = offers[1 + extra[t]].size;
      }
    }
    if (++extra[slowest] == most) {
      break;
    }
  }
  return least;
}

void km_teams_form(const km_program *program, const km_run *run, const int64_t *tasks, int threads,
                   km_teams *teams) {
  double steps = 0;
  for (int range = 0; range < run->range_count; range++) {
    steps += km_range_steps(run, range);
  }
  const double worth = steps * program->nanoseconds / least_work;
  const int used = (int)fmax(1, fmin(worth, (double)km_min(threads, KM_MOST_TEAM_THREADS)));
  deal_ranges(run, steps, 1, teams);
  if (used == 1) {
    return;
  }
  const int most = (int)km_min(used, KM_MOST_MEMBERS);
  offer offers[KM_MOST_MEMBERS + 1] = {[1] = {program->nanoseconds, 1}};
  for (int size = 2; size <= most; size++) {
    const offer own = {shared_step(program, tasks, size), size};
    offers[size] =
        own.nanoseconds < least_gain * offers[size - 1].nanoseconds ? own : offers[size - 1];
  }
  /* One team of all threads is best if teams side by side would have very unequal parts. */
  const double together = deal_threads(offers, most, used, teams);
  deal_ranges(run, steps, (int)km_min(used, run->range_count), teams);
  if (together < least_gain * deal_threads(offers, most, used, teams)) {
    deal_ranges(run, steps, 1, teams);
    deal_threads(offers, most, used, teams);
  }
}
