/* Numbers the stars of a basis. Only the families are sorted by |G|, not all the waves. */
#include <string.h>

#include "crystal/families.h"
#include "crystal/shells.h"

static km_status sort_families(km_pool *scratch, const km_families *families,
                               const km_metric *metric, km_shells *shells) {
  double *squares = NULL;
  KM_HOST_ARRAY(scratch, squares, 3L * families->count); /* two thirds are scratch */
  KM_HOST_ARRAY(scratch, shells->order, families->count);
  KM_HOST_ARRAY(scratch, shells->shell, families->count);
  KM_HOST_ARRAY(scratch, shells->begin, families->count + 1L);
  for (int32_t i = 0; i < families->count; i++) {
    squares[i] = km_wave_square(metric, families->list[i].label);
  }
  km_sort_into_shells(families->count, squares, squares + families->count, shells);
  return KM_OK;
}

/* Numbers the stars and functions of the families in `order`. `first_functions` is scratch. */
static km_status number_stars(km_basis *basis, const km_families *families, const int32_t *order,
                              int32_t *first_functions) {
  KM_HOST_ARRAY(&basis->pool, basis->stars, basis->star_count + 1);
  KM_HOST_ARRAY(&basis->pool, basis->inverts, basis->star_count);
  KM_HOST_ARRAY(&basis->pool, basis->function_stars, basis->function_count);
  int32_t star = 0;
  int32_t function = 0;
  for (int32_t i = 0; i < families->count; i++) {
    const km_family *own = &families->list[order[i]];
    first_functions[order[i]] = function;
    for (int member = 0; member < (own->is_closed ? 1 : 2); member++, star++) {
      km_star_entry *entry = &basis->stars[star];
      const int32_t *label = memcpy(entry->label, own->label, sizeof own->label);
      if (member == 1) {
        km_basis_image(basis, (int32_t[3]){-label[0], -label[1], -label[2]}, entry->label);
      }
      if (!own->is_cancelled) {
        basis->function_stars[function++] = star;
      }
      basis->inverts[star] = (int8_t)(own->is_closed ? 0 : 1 - 2 * member);
      entry[1].begin = entry[0].begin + own->star_size;
    }
  }
  for (km_wave_entry *entry = basis->waves; entry < basis->waves + km_entry_count(basis); entry++) {
    entry->function = entry->function < 0 ? -1 : first_functions[entry->function];
  }
  return KM_OK;
}

static km_status tabulate_coefficients(km_basis *basis) {
  const int denominator = basis->denominator = km_group_operations(basis->group)->denominator;
  KM_HOST_ARRAY(&basis->pool, basis->phasors, 2L * denominator);
  for (int k = 0; k < 2 * denominator; k++) {
    const double angle = KM_PI * k / denominator;
    const km_complex phasor = {cos(angle), sin(angle)};
    /* Quarter turns are exact, so that no rounding residue or -0 reaches a file. */
    const bool is_quarter = 2 * k % denominator == 0;
    basis->phasors[k] =
        is_quarter ? (km_complex){(double)lround(phasor.re), (double)lround(phasor.im)} : phasor;
  }
  for (int n = 1; n <= 2 * KM_MAX_ROTATIONS; n++) {
    basis->inverse_roots[n] = 1 / sqrt(n);
  }
  return KM_OK;
}

km_status km_stars_build(km_basis *basis, const km_metric *metric) {
  KM_SCOPED_POOL(scratch, basis->pool.context);
  km_families families;
  km_shells shells = {0};
  KM_TRY(tabulate_coefficients(basis));
  KM_TRY(km_families_find(basis, &scratch, &families));
  KM_TRY(sort_families(&scratch, &families, metric, &shells));
  return number_stars(basis, &families, shells.order, shells.shell);
}
