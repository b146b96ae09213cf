/* How the CPU's threads share a run (program.h). They form teams, and each team takes some of the
 * run's ranges one after another. The members of a team share each stage, and meet after it. */
#ifndef KM_SCFT_PROPAGATION_CPU_TEAMS_H
#define KM_SCFT_PROPAGATION_CPU_TEAMS_H

#include "core/team.h"
#include "scft/propagation/program.h"

enum {
  KM_MOST_TEAM_THREADS = 256
};

typedef struct km_team {
  int size;
  int first_range, end_range;
  double steps; /* of all its ranges */
} km_team;

typedef struct km_teams {
  int count, threads;
  km_team teams[KM_MOST_TEAM_THREADS];
} km_teams;

/* Forms the teams that finish the run soonest. They may leave some of the `threads` out. Stage s
 * has tasks[s] pieces of work that different threads can do. */
void km_teams_form(const km_program *program, const km_run *run, const int64_t *tasks, int threads,
                   km_teams *teams);

#endif
