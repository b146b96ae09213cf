/* Copies a mask and external fields between the solver and the caller's arrays. */
#include <string.h>

#include "scft/solver.h"

/* Copies `count` columns of the km_imposed rows, from column `first` on, into `fields`. */
static km_status get_columns(km_scft *scft, int first, int count, km_field_form form,
                             double *fields) {
  KM_SCOPED_POOL(pool, scft->pool.context);
  KM_TRY(km_film_refresh(scft));
  double *columns = NULL;
  KM_HOST_ARRAY(&pool, columns, scft->modes.count * count);
  for (int64_t at = 0; at < scft->modes.count * count; at++) {
    const double *row = km_imposed_row(&scft->confinement.imposed, at / count);
    columns[at] =
        row != NULL ? row[first + at % count] : at == 0 && first == scft->mixture->monomers;
  }
  return km_solver_scatter(scft, form, count, columns, count, fields);
}

km_status km_scft_get_mask(km_scft *scft, km_field_form form, double *mask) {
  return get_columns(scft, scft->mixture->monomers, 1, form, mask);
}

km_status km_scft_get_external(km_scft *scft, km_field_form form, double *h) {
  return get_columns(scft, 0, scft->mixture->monomers, form, h);
}

static km_status upload_mask(km_scft *scft) {
  KM_SCOPED_POOL(pool, scft->pool.context);
  km_confinement *own = &scft->confinement;
  const km_orbits *orbits = &scft->space->orbits;
  const int monomers = scft->mixture->monomers;
  double *grid = NULL;
  double *values = NULL;
  KM_HOST_ARRAY(&pool, grid, orbits->points);
  KM_HOST_ARRAY(&pool, values, orbits->count);
  KM_TRY(get_columns(scft, monomers, 1, KM_FORM_GRID, grid));
  for (int64_t orbit = 0; orbit < orbits->count; orbit++) {
    values[orbit] = grid[orbits->first == NULL ? orbit : orbits->first[orbit]];
  }
  KM_UPLOADED_ARRAY(&own->pool, own->device_mask, values, orbits->count);
  own->mask.values = own->device_mask;
  own->mask.excluded = 1 - own->rows[monomers];
  return KM_OK;
}

km_status km_confinement_impose(km_scft *scft, const double *rows) {
  km_confinement_clear(scft);
  km_confinement *own = &scft->confinement;
  const int width = scft->mixture->monomers + 1;
  const int64_t length = scft->modes.count * width;
  bool differs[2] = {false, false}; /* for h, and for the mask */
  for (int64_t at = 0; at < length; at++) {
    differs[at % width == width - 1] |= rows[at] != (at == width - 1);
  }
  if (!differs[0] && !differs[1]) {
    return KM_OK;
  }
  KM_HOST_ARRAY(&own->pool, own->rows, length);
  memcpy(own->rows, rows, (size_t)length * sizeof *rows);
  KM_UPLOADED_ARRAY(&own->pool, own->device_rows, rows, length);
  own->imposed = (km_imposed){.rows = own->rows, .width = width};
  own->device_imposed = (km_imposed){.rows = own->device_rows, .width = width};
  return differs[1] ? upload_mask(scft) : KM_OK;
}

static km_status set_columns(km_scft *scft, bool is_mask, km_field_form form,
                             const double *fields) {
  KM_SCOPED_POOL(pool, scft->pool.context);
  KM_REQUIRE(pool.context, !scft->confinement.film.is_present,
             "a film makes its own mask and external fields; remove the film first");
  const int monomers = scft->mixture->monomers;
  const int width = monomers + 1;
  const double *kept = scft->confinement.rows;
  double *rows = NULL;
  KM_HOST_ARRAY(&pool, rows, scft->modes.count * width);
  rows[monomers] = 1;
  for (int64_t at = 0; kept != NULL && at < scft->modes.count * width; at++) {
    rows[at] = (at % width == monomers) == is_mask ? rows[at] : kept[at];
  }
  if (fields != NULL) {
    KM_TRY(km_solver_gather(scft, is_mask ? "mask" : "h of monomer", form, is_mask ? 1 : monomers,
                            fields, width, is_mask ? rows + monomers : rows));
  }
  KM_REQUIRE(pool.context, rows[monomers] > 0,
             "the mask has a mean of %g, which leaves no liquid; give 1 in the liquid and nearly 0 "
             "in walls",
             rows[monomers]);
  KM_TRY(km_solver_resolve_roughness(scft, rows, width));
  const km_status status = km_confinement_impose(scft, rows);
  if (status != KM_OK) {
    km_confinement_clear(scft);
  }
  return status;
}

km_status km_scft_set_mask(km_scft *scft, km_field_form form, const double *mask) {
  return set_columns(scft, true, form, mask);
}

km_status km_scft_set_external(km_scft *scft, km_field_form form, const double *h) {
  return set_columns(scft, false, form, h);
}
