/* Solves the propagators in the fields of a sample. */
#include <string.h>

#include "scft/fluctuation/simulator.h"

km_fts_work km_fts_work_on(const km_fts *fts, const km_fts_sample *sample) {
  return (km_fts_work){.count = fts->points,
                       .monomers = fts->mixture->monomers,
                       .points = fts->points,
                       .fields = fts->device_fields,
                       .reference = fts->has_crystal ? fts->reference : NULL,
                       .lambda = fts->record.lambda,
                       .monomer_volume = fts->record.monomer_volume,
                       .state = sample->state,
                       .other = fts->present.state,
                       .offsets = fts->offsets};
}

km_status km_fts_read_report(const km_fts *fts, int64_t size, double sums[KM_FTS_SUMS]) {
  KM_TRY(km_download(fts->pool.context, fts->host_report, fts->report,
                     size * (int64_t)sizeof(double)));
  km_finish_sums(fts->host_report, fts->parts, KM_FTS_SUMS, sums);
  return KM_OK;
}

km_status km_fts_open_molecules(const km_fts *fts, km_fts_engine *engine) {
  if (engine->molecules != NULL) {
    return KM_OK;
  }
  km_context *context = fts->pool.context;
  int64_t available = 0;
  KM_TRY(context->memory->available(context, &available));
  const km_molecules_options options = {.ds = fts->options.ds, .memory_budget = available / 2};
  KM_SCOPED(km_molecules_close) km_molecules *planned = NULL;
  KM_TRY(km_molecules_plan(engine->space, fts->mixture, &options, &planned));
  KM_TRY(km_molecules_allocate(planned));
  engine->molecules = planned;
  planned = NULL;
  return KM_OK;
}

void km_fts_close_molecules(km_fts *fts) {
  km_molecules_close(&fts->exact.molecules);
  km_molecules_close(&fts->single.molecules);
}

km_status km_fts_launch(km_fts *fts, km_fts_engine *engine, const km_fts_sample *sample,
                        const double *pressure) {
  KM_TRY(km_fts_open_molecules(fts, engine));
  km_fts_work work = km_fts_work_on(fts, sample);
  work.slices = km_molecules_w(engine->molecules, 0);
  work.pitch = engine->molecules->pitch;
  work.precision = engine->space->options.precision;
  work.pressure = pressure;
  KM_TRY(KM_FTS_MAP(fts, load, work));
  return km_molecules_solve(engine->molecules, fts->record.offsets, KM_STRESS_NONE,
                            fts->report + km_fts_sums_size(fts));
}

km_status km_fts_adopt(km_fts *fts, km_fts_sample *sample, const double *pressure) {
  km_fts_work work = km_fts_work_on(fts, sample);
  work.slices = km_molecules_c(fts->exact.molecules, 0);
  work.pitch = fts->exact.molecules->pitch;
  work.pressure = pressure;
  KM_TRY(KM_FTS_MAP(fts, keep, work));
  memcpy(sample->totals, fts->host_report + km_fts_sums_size(fts),
         (size_t)km_fts_totals_size(fts) * sizeof(double));
  sample->is_solved = true;
  sample->has_energy = false;
  return KM_OK;
}

km_status km_fts_solve(km_fts *fts) {
  if (fts->present.is_solved) {
    return KM_OK;
  }
  KM_TRY(km_fts_launch(fts, &fts->exact, &fts->present, NULL));
  const int64_t start = km_fts_sums_size(fts);
  KM_TRY(km_molecules_read_totals(fts->exact.molecules, fts->report + start,
                                  fts->host_report + start));
  KM_TRY(km_molecules_check(fts->exact.molecules, fts->host_report + start));
  return km_fts_adopt(fts, &fts->present, NULL);
}

void km_fts_forget_solution(km_fts *fts) {
  fts->present.is_solved = false;
  fts->present.is_compressed = false;
  fts->present.has_energy = false;
  fts->has_gains = false;
}
