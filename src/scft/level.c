#include "scft/level.h"

km_status km_level_open(km_level *level, const km_modes *modes, km_molecules *molecules) {
  *level = (km_level){.modes = modes, .molecules = molecules};
  KM_TRY(km_molecules_allocate(molecules));
  const int monomers = molecules->mixture->monomers;
  void *targets[KM_MAX_MONOMERS];
  km_leg legs[2 * KM_MAX_MONOMERS];
  for (int m = 0; m < monomers; m++) {
    targets[m] = km_molecules_w(molecules, m);
  }
  void **device_targets = NULL;
  KM_UPLOADED_ARRAY(&molecules->pool, device_targets, targets, monomers);
  for (int m = 0; m < monomers; m++) {
    legs[m] = (km_leg){.slices = device_targets + m};
    legs[monomers + m] = (km_leg){.start = km_molecules_c(molecules, m)};
  }
  KM_UPLOADED_ARRAY(&molecules->pool, level->to_w, legs, 2L * monomers);
  level->from_c = level->to_w + monomers;
  return KM_OK;
}

void km_level_close(km_level *level) {
  km_molecules_destroy(level->molecules);
  *level = (km_level){0};
}

/* The spectra of as many monomers, from `first` on, as the scratch holds. */
static km_spectra spectra_from(const km_molecules *molecules, int states, int first) {
  const km_space *space = molecules->space;
  const int64_t lane_size = km_lane_size(&space->analysis);
  const int monomers = molecules->mixture->monomers;
  return (km_spectra){
      .data = km_space_offset(space, molecules->scratch.data, space->spectrum_offset),
      .lane_size = lane_size,
      .first = first,
      .count = (int)km_min(monomers - first, molecules->scratch.size / (lane_size * states)),
      .monomers = monomers,
      .states = states};
}

km_status km_level_evaluate(const km_level *level, const km_evaluation *evaluation) {
  km_molecules *molecules = level->molecules;
  const km_space *space = molecules->space;
  km_context *context = space->pool.context;
  const km_state_batch batch = {evaluation->states, molecules->state_stride};
  for (int first = 0; first < molecules->mixture->monomers;) {
    const km_spectra spectra = spectra_from(molecules, batch.states, first);
    KM_TRY(space->kernels->synthesise(context, spectra, space->spectrum->wave_count,
                                      level->modes->terms, evaluation->w, evaluation->bump));
    KM_TRY(km_space_run(space, &space->synthesis, molecules->scratch, batch, level->to_w + first,
                        spectra.count, 1));
    first += spectra.count;
  }
  KM_TRY(km_molecules_solve(molecules, batch.states, evaluation->means, evaluation->with_stress,
                            evaluation->totals));
  for (int first = 0; first < molecules->mixture->monomers;) {
    const km_spectra spectra = spectra_from(molecules, batch.states, first);
    KM_TRY(km_space_run(space, &space->analysis, molecules->scratch, batch, level->from_c + first,
                        spectra.count, 1));
    KM_TRY(space->kernels->analyse(context, spectra, evaluation->functions, level->modes->modes,
                                   evaluation->c));
    first += spectra.count;
  }
  return KM_OK;
}
