#include "scft/iteration/preconditioner.h"

#include <lapack.h>
#include <string.h>

#include "scft/iteration/knob.h"
#include "scft/iteration/response.h"
#include "scft/modal.h"

static km_head head_of(const km_scft *scft, const km_iterate_options *options, int64_t functions) {
  km_head head = {.functions = km_min(functions, scft->modes.count),
                  .monomers = scft->mixture->monomers};
  for (int p = 0; p < km_lattice_parameter_count(km_scft_cell(scft).lattice); p++) {
    if (options->flexible[p]) {
      head.scales[head.cell_count] = options->scale_stress;
      head.parameters[head.cell_count++] = p;
    }
  }
  return head;
}

/* Free energy per chain changes by about kT when the cell does by its own size, and w by about
 * ten times that. */
static void scale_cell(const km_scft *scft, km_preconditioner *preconditioner) {
  km_head *head = &preconditioner->head;
  const km_cell cell = km_scft_cell(scft);
  const double size = km_mixture_chain_size(scft->mixture);
  for (int i = 0; i < head->cell_count; i++) {
    const int p = head->parameters[i];
    const double unit = km_lattice_parameter_is_angle(cell.lattice, p) ? 1 : cell.parameters[p];
    head->scales[i] = knob("CS", 30) / (unit * size);
    preconditioner->cell_gains[i] = head->scales[i] * unit * unit * size / knob("CURV", 2);
  }
}

/* The inverse of the Jacobian 1 1' G + centring, which leaves out chi's feedback: with it the
 * uniform liquid is unstable, and the ordered one is not. */
static void invert_response(int n, const double *g, double *inverse) {
  double jacobian[KM_MAX_MONOMERS * KM_MAX_MONOMERS];
  double total = 0;
  for (int i = 0; i < n * n; i++) {
    total += g[i];
  }
  for (int j = 0; j < n; j++) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
      sum += g[i * n + j];
    }
    for (int i = 0; i < n; i++) {
      /* Function 0 of a canonical system has no response, and no step is taken there. */
      jacobian[i * n + j] = (total > 0 ? sum : 1) + (i == j) - 1.0 / n;
      inverse[i * n + j] = i == j;
    }
  }
  km_solve_small(n, jacobian, n, inverse);
}

static km_status invert_responses(km_scft *scft, km_preconditioner *preconditioner) {
  km_pool *pool = &preconditioner->pool;
  const km_mixture *mixture = scft->mixture;
  const km_chains *chains = &scft->level.molecules->chains;
  const km_mode_map *map = &preconditioner->host_map;
  const int64_t square = (int64_t)mixture->monomers * mixture->monomers;
  double *phi = NULL;
  double *tails = NULL;
  double *g = NULL;
  KM_HOST_ARRAY(pool, phi, 2L * km_species_count(mixture));
  KM_HOST_ARRAY(pool, tails, (int64_t)chains->strand_count * mixture->monomers);
  KM_HOST_ARRAY(pool, g, square);
  KM_HOST_ARRAY(pool, preconditioner->inverses, (map->bins + 1) * square);
  KM_TRY(km_scft_get_species(scft, phi, phi + km_species_count(mixture)));
  for (int bin = 0; bin <= map->bins; bin++) {
    const double k2 =
        bin == map->bins ? 0 : map->lowest_square * exp2((double)bin / KM_BINS_PER_OCTAVE);
    km_uniform_response(mixture, chains, phi, k2, tails, g);
    invert_response(mixture->monomers, g, preconditioner->inverses + bin * square);
  }
  memcpy(preconditioner->mean_response, g, (size_t)square * sizeof *g);
  return KM_OK;
}

km_status km_preconditioner_create(km_scft *scft, const km_iterate_options *options, bool is_plain,
                                   int64_t head_functions, km_preconditioner *preconditioner) {
  *preconditioner = (km_preconditioner){.pool = {.context = scft->pool.context},
                                        .head = head_of(scft, options, head_functions),
                                        .is_plain = is_plain,
                                        .host_map = {.bins = 1}};
  km_pool *pool = &preconditioner->pool;
  km_mode_map *map = &preconditioner->host_map;
  const int64_t square = (int64_t)scft->mixture->monomers * scft->mixture->monomers;
  KM_HOST_ARRAY(pool, preconditioner->split.matrices, 2 * square);
  KM_HOST_ARRAY(pool, preconditioner->mean_response, square);
  for (int i = 0; i < preconditioner->head.cell_count; i++) {
    preconditioner->cell_gains[i] = options->scale_stress;
  }
  if (!is_plain) {
    const km_cell cell = km_scft_cell(scft);
    const int64_t last = scft->modes.count - 1;
    map->metric = km_cell_metric(&cell);
    map->lowest_square = last == 0 ? 1 : km_function_square(scft->basis, &map->metric, 1) / 2;
    const double range = km_function_square(scft->basis, &map->metric, last) / map->lowest_square;
    map->bins = (int)(KM_BINS_PER_OCTAVE * (log2(fmax(range, 1)) + 1));
    scale_cell(scft, preconditioner);
    KM_TRY(invert_responses(scft, preconditioner));
  }
  preconditioner->map = *map;
  KM_HOST_ARRAY(pool, map->matrices, 2 * square * map->bins);
  KM_DEVICE_ARRAY(pool, preconditioner->map.matrices, 2 * square * map->bins);
  return KM_OK;
}

km_status km_preconditioner_refresh(km_preconditioner *preconditioner, const km_mixture *mixture,
                                    const km_equations *error) {
  const int64_t n = mixture->monomers;
  const int64_t count = 2 * n * n * preconditioner->host_map.bins;
  double *matrices = (double *)preconditioner->host_map.matrices;
  km_equations_split(mixture, &preconditioner->split);
  for (int64_t entry = 0; entry < count; entry++) {
    if (preconditioner->is_plain) {
      matrices[entry] = error->matrices[entry];
      continue;
    }
    const int64_t matrix = entry / (n * n);
    const double *row = preconditioner->inverses + (matrix / 2 * n + entry / n % n) * n;
    const double *column = preconditioner->split.matrices + matrix % 2 * n * n + entry % n;
    matrices[entry] = 0;
    for (int64_t k = 0; k < n; k++) {
      matrices[entry] += row[k] * column[k * n];
    }
  }
  return km_upload(preconditioner->pool.context, (void *)preconditioner->map.matrices, matrices,
                   count * (int64_t)sizeof(double));
}

/* One column of the Jacobian of (stress, -R), from that of (stress, c). */
static void column_of_jacobian(const km_preconditioner *preconditioner, int64_t index, double shift,
                               double *column) {
  const km_head *head = &preconditioner->head;
  const int n = head->monomers;
  for (int64_t at = head->cell_count; at < km_head_length(head); at += n) {
    double dc[KM_MAX_MONOMERS];
    double dw[KM_MAX_MONOMERS];
    for (int i = 0; i < n; i++) {
      dc[i] = column[at + i];
      dw[i] = at + i == index ? 1 + shift : 0;
    }
    for (int i = 0; i < n; i++) {
      column[at + i] = -km_map_mode(preconditioner->split.matrices, n, i, dc, dw);
    }
  }
  if (index < head->cell_count) {
    column[index] += shift * knob("CSHIFT", 1) / preconditioner->cell_gains[index];
  }
}

bool km_preconditioner_factorise(km_preconditioner *preconditioner, const km_mixture *mixture,
                                 double *derivatives, int *pivots, double shift) {
  const km_head *head = &preconditioner->head;
  const lapack_int size = (lapack_int)km_head_length(head);
  const int n = head->monomers;
  for (int64_t j = 0; j < size; j++) {
    double *column = derivatives + j * size;
    const int64_t mean = j - head->cell_count;
    for (int i = 0; i < n && mean >= 0 && mean < n; i++) {
      column[head->cell_count + i] = -preconditioner->mean_response[i * n + mean];
    }
    column_of_jacobian(preconditioner, j, shift, column);
    /* The gauge fixes the means of a canonical system. */
    for (int i = 0; i < n && km_mixture_is_canonical(mixture); i++) {
      column[head->cell_count + i] = i == mean;
    }
  }
  lapack_int info = 0;
  LAPACK_dgetrf(&size, &size, derivatives, &size, pivots, &info);
  bool is_regular = info == 0;
  for (int64_t j = 0; j < size; j++) {
    is_regular &= isfinite(derivatives[j * size + j]) != 0;
  }
  preconditioner->factors = is_regular ? derivatives : NULL;
  preconditioner->pivots = pivots;
  return is_regular;
}

void km_preconditioner_head_step(const km_preconditioner *preconditioner, const km_mixture *mixture,
                                 const km_equations *error, const double *c, const double *w,
                                 const double *stress, double *step) {
  const km_head *head = &preconditioner->head;
  const km_equations *equations = preconditioner->is_plain ? error : &preconditioner->split;
  const bool is_dense = preconditioner->factors != NULL;
  const bool has_gauge = km_mixture_is_canonical(mixture);
  const int64_t n = head->monomers;
  double *fields = step + head->cell_count;
  for (int i = 0; i < head->cell_count; i++) {
    step[i] = -stress[head->parameters[i]] * (is_dense ? 1 : preconditioner->cell_gains[i]);
  }
  for (int64_t entry = 0; entry < n * (is_dense ? head->functions : 1); entry++) {
    const int64_t at = entry - entry % n;
    fields[entry] = km_map_mode(equations->matrices, (int)n, (int)(entry % n), c + at, w + at);
    fields[entry] = at > 0 ? fields[entry] : has_gauge ? 0 : fields[entry] - equations->constant;
  }
  if (is_dense) {
    const lapack_int size = (lapack_int)km_head_length(head);
    const lapack_int one = 1;
    lapack_int info = 0;
    LAPACK_dgetrs("N", &size, &one, preconditioner->factors, &size, preconditioner->pivots, step,
                  &size, &info);
  } else if (!preconditioner->is_plain) {
    double residual[KM_MAX_MONOMERS];
    memcpy(residual, fields, (size_t)n * sizeof(double));
    const double *inverse = preconditioner->inverses + preconditioner->map.bins * n * n;
    for (int64_t i = 0; i < n; i++) {
      fields[i] = 0;
      for (int64_t j = 0; j < n; j++) {
        fields[i] += inverse[i * n + j] * residual[j];
      }
    }
  }
}
