/* The symmetry-adapted basis of a space group. A star is a set of waves G that the group's
 * rotations map onto each other, and its function is
 *
 *   f(r) = sum over the star of c_G exp(i G.r),    |c_G| = 1 / sqrt(the star's size),
 *
 * with the phases that make it invariant. A star is cancelled if no phases do. It is closed if it
 * holds -G with G; else it and its negative form an open pair, which gives two real functions. */
#include "crystal/basis.h"

#include <stdlib.h>
#include <string.h>

#include "numeric/fft.h"

km_status km_basis_create(km_context *context, const km_group *group, const km_mesh *mesh,
                          const km_cell *cell, km_basis **basis) {
  KM_REQUIRE(context, basis != NULL, "the place for the basis is NULL; pass one");
  *basis = NULL;
  KM_REQUIRE(context, group != NULL, "the group is NULL; for no symmetry, pass the group \"I\"");
  KM_TRY(km_group_check_cell(context, group, cell));
  KM_TRY(km_mesh_check(context, mesh, cell->lattice));
  KM_TRY(km_group_check_mesh(context, group, mesh));
  KM_SCOPED(km_basis_close) km_basis *own = NULL;
  KM_ALLOCATE(own, km_new_object(context, sizeof *own));
  own->pool.context = context;
  own->mesh =
      (km_mesh){mesh->dimension, {mesh->size[0], km_mesh_size(mesh, 1), km_mesh_size(mesh, 2)}};
  const km_metric metric = km_cell_metric(cell);
  KM_TRY(km_image_search_prepare(context, &own->search, &own->mesh, &metric));
  KM_TRY(km_group_adopt(context, group->dimension, group->name, group->order, group->operations,
                        &own->group));
  KM_TRY(km_stars_build(own, &metric));
  *basis = own;
  own = NULL;
  return KM_OK;
}

void km_basis_destroy(km_basis *basis) {
  if (basis != NULL) {
    km_group_destroy(basis->group);
    km_pool_release(&basis->pool);
    free(basis);
  }
}

int64_t km_basis_count(const km_basis *basis) {
  return basis->function_count;
}

/* Gives any wave's entry, with the function of its own star. */
static inline km_wave_entry find_entry(const km_basis *basis, const int32_t wave[3]) {
  int32_t index[3];
  km_reversal reversal;
  km_wrap_wave(basis->search.size, wave, index);
  km_wave_entry entry = *km_basis_entry(basis, index, &reversal);
  entry = reversal.is_conjugate ? km_conjugate_entry(basis, entry) : entry;
  entry.function += entry.function >= 0 && entry.invert < 0;
  if (reversal.rotation == 0) {
    return entry;
  }
  return km_turn_entry(basis, entry,
                       -2 * km_phase_shift(&basis->rotations[reversal.rotation], index));
}

km_star km_basis_star_at(const km_basis *basis, int64_t star) {
  const km_star_entry *entry = &basis->stars[star];
  km_star result = {.function = find_entry(basis, entry->label).function,
                    .begin = entry[0].begin,
                    .end = entry[1].begin,
                    .invert = basis->inverts[star]};
  memcpy(result.label, entry->label, sizeof result.label);
  return result;
}

km_status km_basis_star(const km_basis *basis, int64_t function, int32_t label[3], int64_t *waves) {
  km_context *context = basis->pool.context;
  KM_REQUIRE(context, function >= 0 && function < basis->function_count,
             "there is no basis function %lld; give 0 to %lld", (long long)function,
             (long long)basis->function_count - 1);
  KM_REQUIRE(context, label != NULL && waves != NULL,
             "the place for the label or for the number of waves is NULL; pass both");
  const km_star star = km_function_star(basis, function);
  memcpy(label, star.label, sizeof star.label);
  *waves = star.end - star.begin;
  return KM_OK;
}

/* Gives the wave's phase factor, divided by sqrt(waves). */
static km_complex scaled_phasor(const km_basis *basis, km_wave_entry entry, int waves) {
  const km_complex phasor = basis->phasors[entry.phase];
  const double modulus = basis->inverse_roots[waves];
  return (km_complex){modulus * phasor.re, modulus * phasor.im};
}

int km_basis_star_waves(const km_basis *basis, int64_t star, km_star_wave waves[KM_MAX_ROTATIONS]) {
  const int32_t *label = basis->stars[star].label;
  int count = 0;
  for (int i = 0; i < basis->rotation_count; i++) {
    km_star_wave wave = {0};
    km_rotate_wave(basis->search.size, &basis->rotations[i], label, wave.image);
    const km_wave_entry entry = find_entry(basis, wave.image);
    km_shortest_image(&basis->search, wave.image, wave.image);
    if (entry.function >= 0) {
      wave.coefficient = scaled_phasor(basis, entry, entry.star_size);
    }
    int place = 0;
    while (place < count && km_wave_is_greater(waves[place].image, wave.image)) {
      place++;
    }
    if (place == count || km_wave_is_greater(wave.image, waves[place].image)) {
      memmove(waves + place + 1, waves + place, (size_t)(count++ - place) * sizeof wave);
      waves[place] = wave;
    }
  }
  return count;
}

int64_t km_basis_find(const km_basis *basis, const int32_t wave[3]) {
  return find_entry(basis, wave).function;
}

/* An open pair with values a and b has amplitudes c (a - ib) / sqrt 2 in its first star and
 * c (a + ib) / sqrt 2 in its second, where c is the wave's coefficient. */
static inline km_wave_term term_of(const km_basis *basis, km_wave_entry entry) {
  km_wave_term term = {.function = entry.function};
  if (entry.function >= 0) {
    term.function -= entry.invert < 0;
    term.first = scaled_phasor(basis, entry, entry.star_size * (entry.invert == 0 ? 1 : 2));
    term.second = (km_complex){entry.invert * term.first.im, -entry.invert * term.first.re};
  }
  return term;
}

km_wave_term km_basis_term(const km_basis *basis, const int32_t wave[3]) {
  return term_of(basis, find_entry(basis, wave));
}

int64_t km_basis_rephase_pair(const km_basis *basis, const int32_t label[3], double values[2]) {
  const km_wave_entry entry = find_entry(basis, label);
  const km_complex given = {values[0], -values[1]};
  const km_complex own = km_complex_product(given, km_conjugate(basis->phasors[entry.phase]));
  values[0] = own.re;
  values[1] = entry.invert > 0 ? -own.im : own.im;
  return entry.function - (entry.invert < 0);
}

enum {
  THREADED_POINTS = 200000 /* A smaller mesh is not worth starting threads for. */
};

typedef struct transform {
  km_pool pool;
  int threads;
  km_fft fft;
  double *grid;
  km_complex *spectrum;
  int32_t size[3];
} transform;

static km_status open_transform(const km_basis *basis, const void *input, const void *output,
                                transform *work) {
  const km_mesh *mesh = &basis->mesh;
  km_context *context = basis->pool.context;
  *work = (transform){.pool = {.context = context}};
  KM_REQUIRE(context, input != NULL && output != NULL,
             "the grid or the coefficients are NULL; pass both arrays");
  km_spectrum_size(mesh, true, work->size);
  work->threads = km_mesh_points(mesh) > THREADED_POINTS ? context->threads : 1;
  KM_HOST_ARRAY(&work->pool, work->grid, km_mesh_points(mesh));
  KM_HOST_ARRAY(&work->pool, work->spectrum, km_mesh_waves(mesh));
  const km_fft_shape shape = {.rank = mesh->dimension,
                              .size = {mesh->size[0], mesh->size[1], mesh->size[2]},
                              .batch = 1,
                              .on_host = true,
                              .threads = work->threads};
  return km_fft_create(context, &shape, &work->fft);
}

static void close_transform(transform *work) {
  km_fft_destroy(&work->fft);
  km_pool_release(&work->pool);
}

static void advance(const int32_t size[3], int32_t index[3]) {
  for (int axis = 2; axis >= 0 && ++index[axis] == size[axis]; axis--) {
    index[axis] = 0;
  }
}

km_status km_basis_to_grid(const km_basis *basis, const double *coefficients, double *grid) {
  KM_SCOPED(close_transform) transform work = {0};
  KM_TRY(open_transform(basis, coefficients, grid, &work));
#pragma omp parallel for num_threads(work.threads)
  for (int32_t plane = 0; plane < work.size[0]; plane++) {
    km_complex *amplitude = work.spectrum + (int64_t)plane * work.size[1] * work.size[2];
    int32_t index[3] = {plane};
    for (int32_t i = 0; i < work.size[1] * work.size[2]; i++, advance(work.size, index)) {
      const km_wave_entry entry = find_entry(basis, index);
      if (entry.function >= 0) {
        const km_wave_term term = term_of(basis, entry);
        const double a = coefficients[term.function];
        const double b = entry.invert != 0 ? coefficients[term.function + 1] : 0;
        amplitude[i] = (km_complex){a * term.first.re + b * term.second.re,
                                    a * term.first.im + b * term.second.im};
      }
    }
  }
  KM_TRY(km_fft_backward(&work.fft, work.spectrum, work.grid));
  memcpy(grid, work.grid, (size_t)km_mesh_points(&basis->mesh) * sizeof *grid);
  return KM_OK;
}

/* The functions are orthonormal on the mesh, so this is the adjoint of km_basis_to_grid. */
km_status km_basis_from_grid(const km_basis *basis, const double *grid, double *coefficients) {
  KM_SCOPED(close_transform) transform work = {0};
  KM_TRY(open_transform(basis, grid, coefficients, &work));
  const int64_t points = km_mesh_points(&basis->mesh);
  const int64_t waves = km_mesh_waves(&basis->mesh);
  const int last = basis->mesh.dimension - 1;
  memcpy(work.grid, grid, (size_t)points * sizeof *grid);
  KM_TRY(km_fft_forward(&work.fft, work.grid, work.spectrum));
  memset(coefficients, 0, (size_t)basis->function_count * sizeof *coefficients);
  int32_t index[3] = {0};
  for (int64_t i = 0; i < waves; i++, advance(work.size, index)) {
    const km_wave_entry entry = find_entry(basis, index);
    if (entry.function < 0) {
      continue;
    }
    const km_wave_term term = term_of(basis, entry);
    const km_complex sum = work.spectrum[i];
    const double weight =
        km_half_spectrum_weight(index[last], basis->search.size[last]) / (double)points;
    coefficients[term.function] += weight * (sum.re * term.first.re + sum.im * term.first.im);
    if (entry.invert != 0) {
      coefficients[term.function + 1] +=
          weight * (sum.re * term.second.re + sum.im * term.second.im);
    }
  }
  return KM_OK;
}
