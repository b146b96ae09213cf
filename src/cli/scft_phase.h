/* The half of kmatter scft that solves a phase with no command file. */
#ifndef KM_CLI_SCFT_PHASE_H
#define KM_CLI_SCFT_PHASE_H

#include "cli.h"

enum {
  FLAG_PHASE = FLAG_OWN + 100,
  FLAG_F,
  FLAG_CHI_N,
  FLAG_ASYMMETRY,
  FLAG_ACCURACY,
  FLAG_CORE,
  FLAG_SHELL,
  FLAG_PARTNER,
  FLAG_GROUP,
  FLAG_SITE,
  FLAG_PARTNER_SITE,
  FLAG_CELL,
  FLAG_FIELD,
  FLAG_CONTRAST,
  MAX_SITES = 32
};

/* clang-format off */
#define PHASE_FLAG(name, code) {name, required_argument, NULL, code}
#define PHASE_FLAGS                                                                                \
  PHASE_FLAG("phase", FLAG_PHASE), PHASE_FLAG("f", FLAG_F), PHASE_FLAG("chiN", FLAG_CHI_N),        \
  PHASE_FLAG("asymmetry", FLAG_ASYMMETRY), PHASE_FLAG("accuracy", FLAG_ACCURACY),                  \
  PHASE_FLAG("core", FLAG_CORE), PHASE_FLAG("shell", FLAG_SHELL),                                  \
  PHASE_FLAG("partner", FLAG_PARTNER), PHASE_FLAG("group", FLAG_GROUP),                            \
  PHASE_FLAG("site", FLAG_SITE), PHASE_FLAG("partner-site", FLAG_PARTNER_SITE),                    \
  PHASE_FLAG("cell", FLAG_CELL), PHASE_FLAG("field", FLAG_FIELD),                                  \
  PHASE_FLAG("contrast", FLAG_CONTRAST)
/* clang-format on */

typedef struct phase_call {
  km_phase_options options;
  bool is_wanted;             /* one of these flags was given */
  double f, chi_n, asymmetry; /* NaN unless given */
  km_phase_site sites[MAX_SITES];
  double cell[KM_MAX_CELL_PARAMETERS];
  double contrast[KM_MAX_MONOMERS];
} phase_call;

void start_phase_call(phase_call *call);
void print_phase_help(void);

/* Takes a code from FLAG_PHASE on. */
bool take_phase_flag(int code, phase_call *call);

/* `param_path` may be NULL. Returns the exit status. */
int run_phase(phase_call *call, const char *param_path, const job_flags *job);

#endif
