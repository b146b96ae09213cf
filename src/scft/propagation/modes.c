#include "scft/propagation/modes.h"

#include <string.h>

#include "scft/propagation/passes/box_transform.h"
#include "scft/propagation/passes/method.h"
#include "scft/propagation/sums.h"

double km_mesh_reach(const km_mesh *mesh, const km_metric *metric) {
  km_image_search search;
  km_image_search_init(&search, mesh, metric);
  double least = INFINITY;
  for (int a = 0; a < mesh->dimension; a++) {
    least = fmin(least, metric->g[a][a] * (double)mesh->size[a] * (double)mesh->size[a]);
  }
  for (int i = 0; !search.is_diagonal && i < KM_IMAGE_SHIFTS; i++) {
    const double square = km_wave_square(metric, search.shift[i]);
    least = square > 0 ? fmin(least, square) : least;
  }
  return least / 4 * (1 - 1e-9);
}

int64_t km_functions_below(const km_basis *basis, const km_metric *metric, double square) {
  int64_t count = 1;
  while (count < km_basis_count(basis) && km_function_square(basis, metric, count) < square) {
    count++;
  }
  return count;
}

/* The tables while they are being made. */
typedef struct tables {
  km_pool *temporary;
  km_space *space;
  const km_basis *basis;
  int64_t functions;
  km_mode *modes;
  /* A mesh that is coarser than the basis holds only the waves within its reach. */
  bool is_coarser;
  double reach;
  km_image_search search;
  km_sum_list synthesis, analysis;
} tables;

/* Gives the term of a wave of the space's mesh, with function -1 if the modes leave it out. */
static km_wave_term term_at(const tables *work, const int32_t wave[3]) {
  if (!work->is_coarser) {
    return km_basis_term(work->basis, wave);
  }
  int32_t image[3];
  for (int a = 0; a < 3; a++) {
    image[a] = wave[a] < 0 ? wave[a] + work->search.size[a] : wave[a];
  }
  km_shortest_image(&work->search, image, image);
  const km_wave_term term = km_basis_term(work->basis, image);
  const bool is_held =
      term.function < work->functions && km_wave_square(&work->space->metric, image) < work->reach;
  return is_held ? term : (km_wave_term){.function = -1};
}

static double real_product(km_complex a, km_complex b) {
  return a.re * b.re - a.im * b.im;
}

/* Adds Re(factor x the wave's amplitude) to an entry of the spectrum. */
static km_status synthesise(tables *work, int64_t entry, km_complex factor,
                            const km_wave_term *term) {
  KM_TRY(
      km_sum_list_add(&work->synthesis, entry, real_product(factor, term->first), term->function));
  return km_sum_list_add(&work->synthesis, entry, real_product(factor, term->second),
                         term->function + 1);
}

/* Lets a function read an entry of the spectrum, which adds conj(factor) / points times its value
 * to the amplitude of the wave that `term` describes. */
static km_status analyse(tables *work, int64_t function, int64_t entry, km_complex factor,
                         const km_wave_term *term) {
  const km_complex own = function == term->function ? term->first : term->second;
  const double norm = (double)work->space->orbits.points * (own.re * own.re + own.im * own.im);
  return km_sum_list_add(&work->analysis, function, real_product(factor, own) / norm, entry);
}

/* Makes the sums for a complex half spectrum of the whole mesh. Each function reads the first of
 * its waves that is there. */
static km_status map_whole_spectrum(tables *work) {
  static const km_complex parts[2] = {{1, 0}, {0, -1}};
  const km_transform *spectrum = work->space->spectrum;
  KM_TRY(km_sum_list_open(work->temporary, 2 * spectrum->wave_count, 0, &work->synthesis));
  for (int64_t at = 0; at < spectrum->wave_count; at++) {
    const km_wave *wave = &spectrum->waves[at];
    const km_wave_term term = term_at(work, wave->index);
    if (wave->weight == 0 || term.function < 0) {
      continue;
    }
    const bool is_new = km_sum_is_empty(&work->analysis, term.function);
    const int functions = term.second.re == 0 && term.second.im == 0 ? 1 : 2;
    for (int part = 0; part < 2; part++) {
      KM_TRY(term.function > 0 ? synthesise(work, 2 * at + part, parts[part], &term) : KM_OK);
      for (int i = 0; is_new && i < functions; i++) {
        KM_TRY(analyse(work, term.function + i, 2 * at + part, parts[part], &term));
      }
    }
  }
  return KM_OK;
}

/* Gives the alias of a function's label that has no index above half of the mesh. */
static void central_label(const tables *work, int64_t function, int32_t wave[3]) {
  for (int a = 0; a < 3; a++) {
    const int32_t size = work->search.size[a];
    wave[a] = work->modes[function].label[a];
    if (2 * abs(wave[a]) > size) {
      wave[a] = (int32_t)km_wrap(wave[a] + size / 2, size) - size / 2;
    }
  }
}

/* Each function reads only the products of its label. */
static km_status analyse_box(tables *work, const km_builder *builder, const km_box *box,
                             km_pass_list *passes) {
  km_product_set set;
  int32_t wave[3];
  KM_TRY(km_product_set_open(work->temporary, box, &set));
  for (int64_t function = 0; function < work->functions; function++) {
    central_label(work, function, wave);
    km_product_set_add(&set, wave);
  }
  km_product_set_number(&set);
  KM_TRY(km_box_analysis(builder, &set, passes));
  const int64_t pitch = passes->passes[passes->count - 1].pitch;
  for (int64_t function = 0; function < work->functions; function++) {
    km_box_product products[KM_MAX_PRODUCTS];
    central_label(work, function, wave);
    const int count = km_box_expand(box, wave, products);
    const km_wave_term term = km_basis_term(work->basis, work->modes[function].label);
    for (const km_box_product *own = products; own < products + count; own++) {
      const km_complex factor = {own->factor.re / box->points.order,
                                 own->factor.im / box->points.order};
      const int64_t entry = *km_product_line(&set, own) * pitch + km_product_column(&set, own);
      KM_TRY(analyse(work, function, entry, factor, &term));
    }
  }
  return KM_OK;
}

static void reverse_wave(const int32_t wave[3], km_axes axes, int32_t reversed[3]) {
  for (int a = 0; a < 3; a++) {
    reversed[a] = km_axes_has(axes, a) ? -wave[a] : wave[a];
  }
}

/* Adds the products of all waves whose indices are no larger than `most`, or than half the mesh. */
static void add_waves_up_to(km_product_set *set, const int32_t most[3]) {
  const km_box *box = set->box;
  int32_t size[3];
  for (int a = 0; a < 3; a++) {
    size[a] = (int32_t)km_min(most[a], box->size[a] / 2) + 1;
  }
  for (int32_t at = 0; at < size[0] * size[1] * size[2]; at++) {
    int32_t indices[3];
    km_unravel(size, at, indices);
    for (int i = 0; i < box->reversal_count; i++) {
      int32_t wave[3];
      reverse_wave(indices, box->reversals[i], wave);
      km_product_set_add(set, wave);
    }
  }
}

/* Adds the waves that have these indices, with any signs, to the amplitudes of their products. A
 * product gets its entry of the spectrum, in the gather table `entries`, when it is first met. */
static km_status synthesise_waves(tables *work, const km_product_set *set, const km_pass *pass,
                                  const int32_t indices[3], int32_t *entries) {
  const km_box *box = set->box;
  for (int i = 0; i < box->reversal_count; i++) {
    int32_t wave[3];
    km_box_product products[KM_MAX_PRODUCTS];
    reverse_wave(indices, box->reversals[i], wave);
    const int count = km_box_expand(box, wave, products);
    const km_wave_term term = count > 0 ? term_at(work, wave) : (km_wave_term){.function = -1};
    for (const km_box_product *own = products; term.function > 0 && own < products + count; own++) {
      const int waves = 8 >> __builtin_popcount(km_box_flat_axes(box, indices));
      const double share = (double)waves / (box->reversal_count * box->points.order);
      int32_t *entry =
          &entries[km_gather_entry(pass, *km_product_line(set, own), km_product_column(set, own))];
      if (*entry == 0) {
        *entry = (int32_t)work->synthesis.first.count;
        KM_TRY(km_sum_list_lengthen(&work->synthesis));
      }
      KM_TRY(synthesise(work, *entry, (km_complex){share * own->factor.re, share * own->factor.im},
                        &term));
    }
  }
  return KM_OK;
}

/* The synthesis needs every wave. Its entry 0 stays zero. */
static km_status synthesise_box(tables *work, const km_builder *builder, const km_box *box,
                                km_pass_list *passes) {
  km_product_set set;
  KM_TRY(km_product_set_open(work->temporary, box, &set));
  /* The products repeat when an index grows by 4, except that the index 0 has no sine. */
  add_waves_up_to(&set, (int32_t[3]){4, INT32_MAX, INT32_MAX});
  add_waves_up_to(&set, (int32_t[3]){INT32_MAX, 4, 4});
  km_product_set_number(&set);
  const km_pass pass = km_box_synthesis_start(&set);
  int32_t *entries = NULL;
  KM_HOST_ARRAY(work->temporary, entries, km_gather_size(&pass));
  const int32_t *rows = box->points.rows;
  KM_TRY(km_sum_list_open(work->temporary, 1, 1 + (int64_t)rows[0] * rows[1] * rows[2],
                          &work->synthesis));
  int32_t at[3];
  for (at[0] = 0; at[0] <= box->size[0] / 2; at[0]++) {
    for (at[1] = 0; at[1] <= box->size[1] / 2; at[1]++) {
      for (at[2] = 0; at[2] <= box->size[2] / 2; at[2]++) {
        KM_TRY(synthesise_waves(work, &set, &pass, at, entries));
      }
    }
  }
  return km_box_synthesis(builder, &set, entries, passes);
}

/* Makes the sums and the space's programs for the transform of a box. */
static km_status map_box(tables *work) {
  km_space *space = work->space;
  const km_builder builder = km_builder_for(space, work->temporary);
  km_box box;
  km_pass_list forward;
  km_pass_list backward;
  km_box_init(&box, &space->orbits);
  KM_TRY(analyse_box(work, &builder, &box, &forward));
  KM_TRY(synthesise_box(work, &builder, &box, &backward));
  km_write_transforms(space, &forward, &backward, work->synthesis.first.count,
                      km_cpu_nanoseconds(&builder, &forward));
  return KM_OK;
}

km_status km_modes_build(km_space *space, const km_basis *basis, km_modes *modes) {
  KM_SCOPED_POOL(temporary, space->pool.context);
  const km_mesh *mesh = &space->options.mesh;
  tables work = {.temporary = &temporary,
                 .space = space,
                 .basis = basis,
                 .is_coarser = km_mesh_points(mesh) != km_mesh_points(&basis->mesh),
                 .reach = km_mesh_reach(mesh, &space->metric) *
                          (space->has_three_directions ? 0.75 : 1)};
  km_image_search_init(&work.search, mesh, &space->metric);
  modes->count = work.functions = work.is_coarser
                                      ? km_functions_below(basis, &space->metric, work.reach)
                                      : km_basis_count(basis);
  KM_HOST_ARRAY(&temporary, work.modes, modes->count);
  for (int64_t function = 0; function < modes->count; function++) {
    memcpy(work.modes[function].label, km_function_star(basis, function).label, sizeof(km_mode));
  }
  KM_TRY(km_sum_list_open(&temporary, modes->count, 0, &work.analysis));
  KM_TRY(space->spectrum != NULL ? map_whole_spectrum(&work) : map_box(&work));
  KM_TRY(km_sum_list_upload(&space->pool, &work.synthesis, &modes->synthesis));
  KM_TRY(km_sum_list_upload(&space->pool, &work.analysis, &modes->analysis));
  KM_UPLOADED_ARRAY(&space->pool, modes->modes, work.modes, modes->count);
  return KM_OK;
}
