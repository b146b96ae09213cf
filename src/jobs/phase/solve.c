/* The calls of kmatter/phase.h: check the options, choose target and device, solve, and report. */
#include <stdlib.h>

#include "crystal/cell.h"
#include "jobs/phase/job.h"
#include "scft/propagation/estimate.h"
#include "scft/propagation/footprint.h"

static const km_phase_options default_options = {
    .size = sizeof default_options, .dimension = 3, .accuracy = 1e-5};

/* For each cell parameter, a whole job costs about this many solves of the propagators at its first
 * full resolution. */
static const double typical_solves = 80;

void km_phase_options_fill(km_phase_options *options, size_t size) {
  km_options_fill(options, size, &default_options, sizeof default_options);
}

const char *km_phase_name(int index) {
  const km_morphology *structure = km_morphology_at(index);
  return structure == NULL ? NULL : structure->name;
}

static km_status check_options(const km_phase *phase) {
  km_context *context = phase->pool.context;
  const km_phase_options *options = &phase->options;
  const bool has_sites = options->site_count != 0;
  KM_REQUIRE(context, (options->name != NULL) + has_sites + (options->field_path != NULL) == 1,
             "the phase needs exactly one of a name, sites and a field file; give one");
  KM_REQUIRE(context, options->name == NULL || options->group == NULL,
             "a named phase has its own group; give a group only with sites or a field file");
  KM_REQUIRE(context, has_sites || options->cell_count == 0,
             "only a packing of sites takes a cell; leave it out");
  const double finest = options->precision == KM_SINGLE ? 1e-4 : 1e-9;
  KM_REQUIRE(context, options->accuracy >= finest && options->accuracy <= 0.1,
             "the accuracy is %g; in %s precision, give %g to 0.1 kT a chain", options->accuracy,
             options->precision == KM_SINGLE ? "single" : "double", finest);
  KM_REQUIRE(context,
             options->contrast_count == 0 ||
                 (options->contrast_count == phase->mixture->monomers && options->contrast != NULL),
             "the contrast has %d values; give one for each of the %d monomers",
             options->contrast_count, phase->mixture->monomers);
  for (int i = 0; i < options->contrast_count; i++) {
    KM_REQUIRE(context, fabs(options->contrast[i]) < 1e100,
               "the contrast of monomer %d is %g; give a number below 1e100", i,
               options->contrast[i]);
  }
  return km_mixture_check_amounts(phase->mixture);
}

static km_status choose_target(km_phase *phase) {
  km_context *context = phase->pool.context;
  const km_phase_options *options = &phase->options;
  km_target *target = &phase->target;
  target->domains = (km_domains){options->core, options->shell, options->partner};
  KM_TRY(options->name != NULL ? km_morphology_find(context, options->name, &target->structure)
         : options->field_path != NULL
             ? km_custom_read_field(phase->mixture, options->field_path, options->group,
                                    &phase->custom, target)
             : km_custom_pack(context, options, &phase->custom, target));
  if (km_morphology_is_melt(target->structure)) {
    phase->choices = (km_domain_choices){1, {target->domains}};
    return KM_OK;
  }
  km_rpa rpa;
  km_domain_choices suggested = {0};
  KM_TRY(km_rpa_open(&phase->pool, phase->mixture, &rpa));
  km_domains_from_modes(&rpa, &suggested);
  KM_TRY(km_domains_choose(phase->mixture, target->structure, target->domains, &suggested,
                           &phase->choices));
  km_custom_match_domains(target, &phase->choices);
  target->domains = phase->choices.list[0];
  return KM_OK;
}

/* This also refuses a phase that is too large for the memory, before any time is spent on it. */
static km_status choose_device(km_phase *phase) {
  km_context *context = phase->pool.context;
  km_cell cell;
  km_resolution resolution;
  km_group *group = NULL;
  KM_TRY(km_target_cell(phase->mixture, &phase->target, &cell));
  KM_TRY(km_target_resolution(phase->mixture, &phase->target, &cell, phase->options.accuracy,
                              &resolution));
  KM_TRY(km_mesh_check(context, &resolution.mesh, cell.lattice));
  KM_TRY(km_target_group(context, &phase->target, &group));
  const int64_t order = km_group_order(group);
  km_group_destroy(group);
  const km_effort effort = {.accuracy = phase->options.accuracy, .options = &phase->solver_options};
  const km_scft_options finest = km_effort_options(effort, &resolution);
  km_duration job = {0};
  km_duration_add(&job, typical_solves * km_lattice_parameter_count(cell.lattice),
                  km_estimate_solve(phase->mixture, &resolution.mesh, &cell, order, &finest));
  km_context_choose_faster(context, job.all_cores, job.gpu);
  KM_TRY(km_resolution_check(phase->mixture, &resolution));
  return km_footprint_check(
      context, km_scft_footprint(phase->mixture, &resolution.mesh, order, false, &finest));
}

static km_status prepare(km_phase *phase, const km_mixture *mixture,
                         const km_phase_options *options) {
  km_context *context = phase->pool.context;
  phase->options = default_options;
  KM_TRY(km_options_read(context, options, &phase->options, sizeof phase->options));
  KM_REQUIRE(context, mixture != NULL, "the mixture is NULL; pass one");
  KM_TRY(km_mixture_copy(context, mixture, &phase->mixture));
  km_scft_options_init(&phase->solver_options);
  phase->solver_options.precision = phase->options.precision;
  phase->solver_options.memory = phase->options.memory;
  KM_TRY(check_options(phase));
  KM_TRY(choose_target(phase));
  KM_TRY(km_phase_check_files(phase));
  return choose_device(phase);
}

static km_status report_other_structure(const km_phase *phase) {
  km_context *context = phase->pool.context;
  const char *name = phase->target.structure->name;
  const km_classification *classification = &phase->classification;
  if (classification->outcome == KM_OUTCOME_MELTED) {
    return KM_FAIL(context, KM_ERROR_CONVERGENCE,
                   "the %s phase melted, so it is not even metastable here; raise chi, or move the "
                   "composition towards the phase's region",
                   name);
  }
  if (classification->outcome == KM_OUTCOME_LOST) {
    return KM_FAIL(
        context, KM_ERROR_CONVERGENCE,
        "the %s phase was found at another chi and lost on the way from there, so it may "
        "not exist at this state; try one nearer to the phase's region",
        name);
  }
  if (classification->is_inverted) {
    return KM_FAIL(context, KM_ERROR_CONVERGENCE,
                   "the %s phase turned into its inverse, with the matrix's monomers in the "
                   "domains; choose those for the core",
                   name);
  }
  return KM_FAIL(context, KM_ERROR_CONVERGENCE,
                 "the %s phase turned into %s; move the composition or chi towards the phase's "
                 "region, or choose other monomers for its domains",
                 name,
                 classification->found != NULL ? classification->found->name : "another structure");
}

static km_status take_state(km_phase *phase) {
  km_scft *scft = phase->solver.scft;
  km_pscf_thermo *thermo = &phase->thermo;
  const km_mixture *mixture = phase->mixture;
  KM_HOST_ARRAY(&phase->pool, thermo->phi, km_species_count(mixture));
  KM_HOST_ARRAY(&phase->pool, thermo->mu, km_species_count(mixture));
  phase->values[KM_PHASE_DS] = mixture->model == KM_CHAIN_BEAD ? 0 : phase->solver.resolution.ds;
  KM_TRY(km_pscf_take_thermo(scft, thermo));
  if (phase->options.output_prefix != NULL || phase->options.json_path != NULL) {
    KM_HOST_ARRAY(&phase->pool, phase->density,
                  mixture->monomers * km_mesh_points(&phase->solver.resolution.mesh));
    KM_TRY(km_scft_get_c(scft, KM_FORM_GRID, phase->density));
  }
  return km_phase_find_peaks(phase);
}

static km_status run(km_phase *phase) {
  km_context *context = phase->pool.context;
  const double start = km_seconds();
  const km_status status = km_phase_refine(phase);
  phase->values[KM_PHASE_SECONDS] = km_seconds() - start;
  if (status == KM_ERROR_CONVERGENCE) {
    return KM_FAIL(context, status,
                   "the %s phase did not converge from any seed, on coarse meshes or finer ones; "
                   "name the monomers of its domains, or start from a field file",
                   phase->target.structure->name);
  }
  KM_TRY(status);
  phase->is_classified = phase->classification.outcome != KM_OUTCOME_LOST;
  if (phase->classification.outcome != KM_OUTCOME_PHASE) {
    return report_other_structure(phase);
  }
  KM_TRY(take_state(phase));
  phase->is_solved = true;
  KM_TRY(km_phase_write_files(phase));
  if (phase->values[KM_PHASE_ACCURACY] > phase->options.accuracy) {
    return KM_FAIL(
        context, KM_ERROR_CONVERGENCE,
        "refinement stopped at an accuracy of %.2g kT a chain, short of %g; ask for less",
        phase->values[KM_PHASE_ACCURACY], phase->options.accuracy);
  }
  return KM_OK;
}

km_status km_phase_solve(km_context *context, const km_mixture *mixture,
                         const km_phase_options *options, km_phase **phase) {
  KM_ALLOCATE(*phase, km_new_object(context, sizeof **phase));
  (*phase)->pool.context = context;
  km_status status = km_context_begin_job(context, NULL);
  status = status == KM_OK ? prepare(*phase, mixture, options) : status;
  if (status != KM_OK) {
    km_phase_destroy(*phase);
    *phase = NULL;
    return km_context_end_job(context, status);
  }
  return km_context_end_job(context, km_phase_write_result(*phase, run(*phase)));
}

void km_phase_destroy(km_phase *phase) {
  if (phase != NULL) {
    km_structure_solver_close(&phase->solver);
    km_custom_release(&phase->custom);
    km_mixture_destroy(phase->mixture);
    km_pool_release(&phase->pool);
    free(phase);
  }
}

km_scft *km_phase_solver(km_phase *phase) {
  return phase->is_solved ? phase->solver.scft : NULL;
}

const km_group *km_phase_group(const km_phase *phase) {
  return phase->is_solved ? phase->solver.group : NULL;
}

const km_basis *km_phase_basis(const km_phase *phase) {
  return phase->is_solved ? phase->solver.basis : NULL;
}

km_mesh km_phase_mesh(const km_phase *phase) {
  return phase->is_solved ? phase->solver.resolution.mesh : (km_mesh){0};
}

void km_phase_domains(const km_phase *phase, uint64_t *core, uint64_t *shell, uint64_t *partner) {
  *core = phase->target.domains.core;
  *shell = phase->target.domains.shell;
  *partner = phase->target.domains.partner;
}

double km_phase_quantity_value(const km_phase *phase, km_phase_quantity quantity) {
  return phase->is_solved && (unsigned)quantity <= KM_PHASE_SECONDS ? phase->values[quantity] : NAN;
}

int64_t km_phase_peak_count(const km_phase *phase) {
  return phase->peak_count;
}

const km_peak *km_phase_peaks(const km_phase *phase) {
  return phase->peaks;
}
