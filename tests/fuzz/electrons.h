/* What the targets that make a DFT solver share. */
#ifndef KM_TESTS_FUZZ_ELECTRONS_H
#define KM_TESTS_FUZZ_ELECTRONS_H

#include "core/context.h"
#include "fuzz/fuzz.h"

/* A made-up atom with two electrons and one projector. */
static const char tiny_upf[] =
    "<UPF><PP_HEADER element='He' functional='PZ' z_valence='2' mesh_size='7' number_of_proj='1'/>"
    "<PP_MESH><PP_R>0 .5 1 1.5 2 2.5 3</PP_R><PP_RAB>.5 .5 .5 .5 .5 .5 .5</PP_RAB></PP_MESH>"
    "<PP_LOCAL>-4.5 -4.16 -3.37 -2.58 -1.99 -1.6 -1.33</PP_LOCAL><PP_NONLOCAL>"
    "<PP_BETA.1 angular_momentum='0'>0 .4 .4 .2 0 0 0</PP_BETA.1><PP_DIJ>1</PP_DIJ></PP_NONLOCAL>"
    "<PP_RHOATOM>0 .9 1.7 1.1 .3 0 0</PP_RHOATOM></UPF>";

/* The fuzzing context, as if it shared its machine with so many others that 16 MB are left. Large
 * problems are then refused, and small ones keep the search quick. */
static inline km_context *cramped_context(void) {
  km_context *context = fuzz_context();
  if (context->sharers == 1) {
    int64_t bytes = 0;
    fuzz_require(context->memory->available(context, &bytes) == KM_OK);
    context->sharers = (int)(bytes >> 24) + 2;
  }
  return context;
}

/* As fuzz_judge, but a sound input may also be too large, or fail to converge. */
static inline void judge_run(km_status status, const char *path) {
  const bool has_failed = status == KM_ERROR_MEMORY || status == KM_ERROR_CONVERGENCE;
  fuzz_judge(has_failed ? KM_ERROR_INPUT : status, path);
}

#endif
