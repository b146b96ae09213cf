/* Runs a planned solve, and reads its results. density.h has the equations. */
#include "scft/propagation/molecules.h"

#include "scft/model/melt.h"
#include "scft/propagation/molecules_series.h"

/* Gives <density> / Q for a block: its length, or 1 for a solvent, which has no contour. */
static double contour_of(const km_unique_block *block) {
  return block->propagators[0] < 0 ? 1 : block->length;
}

/* A block's concentration is phi / (Q N) times its density, and phi / Q = exp(mu). */
static km_status update_contributions(km_molecules *molecules, const double *means) {
  const km_mixture *mixture = molecules->mixture;
  bool has_changed = false;
  for (int s = 0; s < molecules->chains.unique_block_count; s++) {
    const km_unique_block *block = &molecules->chains.unique_blocks[s];
    const km_mixture_species *species = &mixture->species[block->species];
    const double fraction =
        block->copies * block->length / km_species_size(mixture, block->species);
    km_density_contribution own = {km_molecules_density(molecules, s), fraction * species->amount,
                                   block->monomer, species->ensemble == KM_FIXED_PHI};
    own.amount *= 1 - molecules->mask.excluded;
    if (!own.is_normalised) {
      const double activity = exp(species->amount + km_melt_log_q(mixture, block->species, means));
      own.amount = fraction * activity / contour_of(block);
    }
    km_density_contribution *kept = &molecules->host_contributions[s];
    has_changed |= kept->density == NULL || kept->amount != own.amount;
    *kept = own;
  }
  const int64_t bytes =
      molecules->chains.unique_block_count * (int64_t)sizeof(km_density_contribution);
  return km_upload(molecules->pool.context, molecules->contributions, molecules->host_contributions,
                   has_changed ? bytes : 0);
}

/* Adds an action's terms q q' to the density and the stress sums of its block. */
static km_status integrate(const km_molecules *molecules, const km_action *action, bool adds,
                           km_stress_form form) {
  const km_space *space = molecules->space;
  const km_slice_pair *pairs = molecules->pairs + action->first;
  KM_TRY(space->kernels->add_density(space->pool.context, space->orbits.count, action->count, pairs,
                                     adds, km_molecules_density(molecules, action->subject)));
  if (form == KM_STRESS_NONE) {
    return KM_OK;
  }
  km_parts parts = molecules->parts;
  parts.sums += (int64_t)action->subject * parts.count * KM_TOTALS;
  return km_space_sum_stress(space, molecules->scratch, pairs,
                             molecules->stress_ranges + 3 * action->first, action->count, form,
                             parts);
}

static km_status follow_schedule(const km_molecules *molecules, km_stress_form form,
                                 double *totals) {
  const km_space *space = molecules->space;
  const km_schedule *schedule = &molecules->schedule;
  const bool is_exact = km_molecules_are_exact(molecules);
  bool has_terms[KM_MAX_BLOCKS] = {false};
  for (int64_t a = 0; a < schedule->action_count; a++) {
    const km_action *action = &schedule->actions[a];
    if (action->kind == KM_ACTION_JOIN) {
      KM_TRY(KM_SPACE_MAP(space, join, space->orbits.count, action->count,
                          molecules->powers + action->first,
                          km_molecules_slot(molecules, action->subject)));
    } else if (action->kind == KM_ACTION_ADVANCE) {
      KM_TRY(km_space_run(space, &space->step, molecules->scratch,
                          molecules->ranges + action->first, action->count,
                          is_exact ? km_series_most_terms(molecules, action) : action->subject));
    } else {
      KM_TRY(integrate(molecules, action, has_terms[action->subject], form));
      KM_TRY(is_exact ? km_series_probe(molecules, a, totals) : KM_OK);
      has_terms[action->subject] = true;
    }
  }
  return KM_OK;
}

/* With FFTs, a solve is thousands of short launches, so it is recorded once and then replayed where
 * the back end can do that. Matrix passes gain nothing, because one launch takes many steps. The
 * length of a series changes too often to be recorded. */
static km_status propagate(km_molecules *molecules, km_stress_form form, double *totals) {
  km_context *context = molecules->pool.context;
  const km_space *space = molecules->space;
  if (!space->step.has_fft || km_molecules_are_exact(molecules) ||
      space->orbits.points > space->costs.most_graph_points) {
    return follow_schedule(molecules, form, totals);
  }
  const km_graph_kernels *graph = space->costs.graph;
  void **recorded = &molecules->graphs[form];
  if (*recorded == NULL) {
    KM_TRY(graph->begin(context));
    const km_status status = follow_schedule(molecules, form, totals);
    KM_TRY(graph->end(context, recorded));
    if (status != KM_OK) {
      graph->destroy(context, *recorded);
      *recorded = NULL;
      return status;
    }
  }
  return graph->replay(context, *recorded);
}

km_status km_molecules_fill_tables(km_molecules *molecules) {
  const km_space *space = molecules->space;
  if (molecules->table_version != space->cell_version) {
    KM_TRY(
        km_space_fill_tables(space, molecules->table_count, molecules->rates, molecules->tables));
    molecules->table_version = space->cell_version;
  }
  return KM_OK;
}

km_status km_molecules_solve(km_molecules *molecules, const double *means, km_stress_form form,
                             double *totals) {
  km_context *context = molecules->pool.context;
  const km_space *space = molecules->space;
  const int64_t orbits = space->orbits.count;
  const int blocks = molecules->chains.unique_block_count;
  KM_TRY(km_molecules_fill_tables(molecules));
  KM_TRY(km_molecules_are_exact(molecules) ? km_series_prepare(molecules, totals) : KM_OK);
  KM_TRY(update_contributions(molecules, means));
  KM_TRY(km_device_zero(context, molecules->parts.sums,
                        (int64_t)blocks * molecules->parts.count * KM_TOTALS *
                            (int64_t)sizeof(double)));
  const int exponentials = molecules->weight_count + molecules->mixture->solvents;
  KM_TRY(KM_SPACE_MAP(space, boltzmann, exponentials > 0 ? orbits : 0, exponentials,
                      molecules->exponentials));
  KM_TRY(propagate(molecules, form, totals));
  KM_TRY(space->kernels->total(context, orbits, space->members, space->orbits.points, blocks,
                               molecules->contributions, molecules->parts, totals));
  return KM_SPACE_MAP(space, concentration, orbits, blocks, molecules->mixture->monomers,
                      molecules->contributions, totals, molecules->mask, molecules->pitch,
                      km_molecules_c(molecules, 0));
}

/* Describes as many of the `width` fields, from `first` on, as have room for spectra in scratch. */
static km_spectra spectra_from(const km_molecules *molecules, int first, int width) {
  const km_space *space = molecules->space;
  const int64_t stride = km_workspace_size(&space->analysis);
  const int count = (int)km_min(width - first, molecules->scratch.size / stride);
  void *data = km_space_offset(space, molecules->scratch.data, space->spectrum_offset);
  return (km_spectra){data, stride, first, count, width};
}

km_status km_molecules_solve_in_basis(km_molecules *molecules, const double *w, const double *means,
                                      km_stress_form form, double *c, double *totals) {
  const km_space *space = molecules->space;
  const km_modes *modes = &molecules->options.modes;
  const int monomers = molecules->mixture->monomers;
  for (int first = 0; first < monomers;) {
    const km_spectra spectra = spectra_from(molecules, first, monomers);
    KM_TRY(KM_SPACE_MAP(space, synthesis, modes->synthesis.count, spectra, modes->synthesis, w));
    KM_TRY(km_space_run(space, &space->synthesis, molecules->scratch, molecules->to_w + first,
                        spectra.count, 1));
    first += spectra.count;
  }
  KM_TRY(km_molecules_solve(molecules, means, form, totals));
  for (int first = 0; first < 2 * monomers;) {
    const km_spectra spectra = spectra_from(molecules, first, 2 * monomers);
    KM_TRY(km_space_run(space, &space->analysis, molecules->scratch, molecules->from_c + first,
                        spectra.count, 1));
    KM_TRY(KM_SPACE_MAP(space, analysis, modes->count, spectra, modes->analysis, c));
    first += spectra.count;
  }
  return KM_OK;
}

/* Every step is a symmetric operator, so the mean of q q' is the same all along a chain. */
double km_molecules_log_q(const km_molecules *molecules, const double *means, const double *totals,
                          int species) {
  const km_mixture *mixture = molecules->mixture;
  const int64_t block = molecules->chains.unique_block_of[mixture->species[species].first_block];
  return log(totals[block * KM_TOTALS + KM_TOTAL_DENSITY] /
             contour_of(&molecules->chains.unique_blocks[block]) / (1 - molecules->mask.excluded)) +
         km_melt_log_q(mixture, species, means);
}

double km_molecules_scale(const km_molecules *molecules, const double *totals, int block) {
  return km_contribution_scale(&molecules->host_contributions[block],
                               totals + (int64_t)block * KM_TOTALS);
}

int km_molecules_broken_species(const km_molecules *molecules, const double *totals) {
  for (int s = 0; s < molecules->chains.unique_block_count; s++) {
    const double mean = totals[(int64_t)s * KM_TOTALS + KM_TOTAL_DENSITY];
    if (!(mean > 0) || !isfinite(mean * km_molecules_scale(molecules, totals, s))) {
      return molecules->chains.unique_blocks[s].species;
    }
  }
  return molecules->series.has_failed ? 0 : -1;
}

km_status km_molecules_read_totals(const km_molecules *molecules, const double *device,
                                   double *totals) {
  const int64_t each = KM_TOTALS + (km_molecules_are_exact(molecules) ? KM_BLOCK_PROBE_RESULTS : 0);
  return km_download(molecules->pool.context, totals, device,
                     molecules->chains.unique_block_count * each * (int64_t)sizeof(double));
}

km_status km_molecules_check(const km_molecules *molecules, const double *totals) {
  km_context *context = molecules->pool.context;
  KM_REQUIRE(context, !molecules->series.has_failed,
             "the field is so strong that the propagators overflow or are lost in rounding; give a "
             "weaker field");
  const int broken = km_molecules_broken_species(molecules, totals);
  KM_REQUIRE(context, broken < 0,
             "the field is so strong that species %d has no finite, positive partition function; "
             "give a weaker field or a smaller ds",
             broken);
  return KM_OK;
}

double km_molecules_nanoseconds(const km_molecules *molecules) {
  const km_space *space = molecules->space;
  double steps = 0;
  for (int s = 0; s < molecules->chains.propagator_count; s++) {
    steps += km_molecules_are_exact(molecules) ? km_series_estimate_steps(molecules, s)
                                               : molecules->chains.propagators[s].contour.steps;
  }
  const double idle = space->costs.idle_nanoseconds;
  const bool has_lines = space->step.laplacian.count > 0 && !space->step.laplacian.has_planes;
  const double step =
      fmax(space->step.nanoseconds, (has_lines ? 2 : space->step.stage_count) * idle) /
      (has_lines ? space->costs.series_speedup : 1);
  const double other_launches = 150;
  return steps * step + other_launches * idle +
         2.0 * molecules->mixture->monomers * space->analysis.nanoseconds + 1000;
}

void km_molecules_stress(const km_molecules *molecules, const double *totals, km_stress_form form,
                         double *stress) {
  for (int p = 0; p < km_lattice_parameter_count(molecules->space->options.cell.lattice); p++) {
    stress[p] = 0;
  }
  for (int s = 0; s < molecules->chains.unique_block_count; s++) {
    const double kuhn = molecules->mixture->kuhn[molecules->chains.unique_blocks[s].monomer];
    km_space_add_stress(molecules->space, totals + (int64_t)s * KM_TOTALS, form,
                        km_molecules_scale(molecules, totals, s) * kuhn * kuhn / 6 /
                            (1 - molecules->mask.excluded),
                        stress);
  }
}
