/* What the targets for PSCF's files share. Such files name others, so they work in the scratch
 * folder, which is emptied after each input. */
#ifndef KM_TESTS_FUZZ_PSCF_JOB_H
#define KM_TESTS_FUZZ_PSCF_JOB_H

#include "formats/pscf/param.h"
#include "fuzz/fuzz.h"

/* Between these two, plain names lead to the scratch folder, and the context cancels its work after
 * so many reports of progress. */
void fuzz_enter(int reports);
void fuzz_leave(void);

/* Writes a small wave as w.rf, or as guess.w for an input of pscf_1d, with only the header if the
 * mesh is large. */
void fuzz_put_field(const km_pscf_param *param);

/* Checks the job of the files `param` and `command`, and runs it if it is small and `may_run`. A
 * refusal must name one of its files. */
km_status fuzz_run_job(bool may_run);

/* Whether the input could name a file outside the scratch folder. */
bool fuzz_names_folder(const uint8_t *data, size_t size);

#endif
