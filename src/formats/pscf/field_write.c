/* Writes field files, with the column widths that PSCF uses. */
#include <inttypes.h>

#include "core/print.h"
#include "core/rows.h"
#include "crystal/basis.h"
#include "crystal/cell.h"
#include "formats/pscf/field.h"

enum {
  NUMBER_BYTES = 24 /* No number in a row takes more, with the space before it and a zero byte. */
};

/* A number that is too long for its column still gets a space before it. */
static void put_integer(FILE *stream, int width, int64_t value) {
  fprintf(stream, " %*" PRId64, width - 1, value);
}

static void write_cell(FILE *stream, const km_pscf_field *field) {
  const km_lattice lattice = field->cell.lattice;
  km_print(stream, "format   1   0\ndim\n%11d\n", field->mesh.dimension);
  km_print(stream, "crystal_system\n%14s%s\n", "", km_lattice_name(lattice));
  km_print(stream, "N_cell_param\n%15d\ncell_param    \n", km_lattice_parameter_count(lattice));
  for (int index = 0; index < km_lattice_parameter_count(lattice); index++) {
    km_print(stream, "%22.10e", field->cell.parameters[index]);
  }
  fputc('\n', stream);
  if (field->group != NULL) {
    km_print(stream, "group_name\n%10s%s\n", "", field->group);
  }
}

static void write_count(FILE *stream, const char *label, int indent, int64_t count) {
  km_print(stream, "%s\n%*s%" PRId64 "\n", label, indent, "", count);
}

static void write_mesh(FILE *stream, const char *label, int indent, const km_mesh *mesh) {
  km_print(stream, "%s\n%*s", label, indent, "");
  for (int axis = 0; axis < mesh->dimension; axis++) {
    km_print(stream, " %9" PRId64, mesh->size[axis]);
  }
  fputc('\n', stream);
}

static int format_function(const void *table, int64_t function, char *text) {
  const km_pscf_field *field = table;
  const int64_t count = km_basis_count(field->basis);
  const km_star star = km_function_star(field->basis, function);
  char *end = text;
  for (int column = 0; column < field->columns; column++) {
    end += km_format(end, NUMBER_BYTES, " %19.10e", field->values[column * count + function]);
  }
  for (int axis = 0; axis < field->mesh.dimension; axis++) {
    end += snprintf(end, NUMBER_BYTES, " %*d", axis == 0 ? 7 : 4, star.label[axis]);
  }
  end += snprintf(end, NUMBER_BYTES, " %4d\n", (int)(star.end - star.begin));
  return (int)(end - text);
}

/* The field's values are in the file's order here. */
static int format_point(const void *table, int64_t point, char *text) {
  const km_pscf_field *field = table;
  char *end = text;
  for (int column = 0; column < field->columns; column++) {
    end += km_format(end, NUMBER_BYTES, " %22.13e", field->values[point * field->columns + column]);
  }
  *end++ = '\n';
  return (int)(end - text);
}

static int format_wave(const void *table, int64_t wave, char *text) {
  const km_pscf_field *field = table;
  char *end = text + snprintf(text, NUMBER_BYTES, "%5" PRId64, wave);
  for (int column = 0; column < field->columns; column++) {
    const double *amplitude = field->values + 2 * (column * km_mesh_waves(&field->mesh) + wave);
    end += km_format(end, 2UL * NUMBER_BYTES, " %22.13e %20.13e", amplitude[0], amplitude[1]);
  }
  *end++ = '\n';
  return (int)(end - text);
}

static km_status write_points(km_context *context, FILE *stream, const km_pscf_field *field) {
  const int64_t points = km_mesh_points(&field->mesh);
  KM_SCOPED_POOL(pool, context);
  km_pscf_field rows = *field;
  KM_HOST_ARRAY(&pool, rows.values, field->columns * points);
  km_pscf_copy_rows(field, rows.values, true);
  return km_write_rows(context, stream, points, (int64_t)field->columns * NUMBER_BYTES,
                       format_point, &rows);
}

km_status km_pscf_write_field(km_context *context, FILE *stream, const km_pscf_field *field) {
  write_cell(stream, field);
  write_count(stream, "N_monomer", 10, field->columns);
  if (field->format == KM_PSCF_BASIS) {
    write_count(stream, "N_basis      ", 13, km_basis_count(field->basis));
    return km_write_rows(context, stream, km_basis_count(field->basis),
                         (field->columns + 4L) * NUMBER_BYTES, format_function, field);
  }
  write_mesh(stream, "mesh ", 11, &field->mesh);
  if (field->format == KM_PSCF_KGRID) {
    return km_write_rows(context, stream, km_mesh_waves(&field->mesh),
                         (2L * field->columns + 1) * NUMBER_BYTES, format_wave, field);
  }
  return write_points(context, stream, field);
}

void km_pscf_write_propagator_header(FILE *stream, const km_pscf_field *field, int64_t slices) {
  write_cell(stream, field);
  write_count(stream, "N_monomer", 10, 1);
  write_mesh(stream, "mesh", 10, &field->mesh);
  write_count(stream, "nslice", 10, slices);
}

km_status km_pscf_write_slice(km_context *context, FILE *stream, const km_pscf_field *field,
                              int64_t slice) {
  km_print(stream, "slice %" PRId64 "\n", slice);
  return write_points(context, stream, field);
}

void km_pscf_write_trajectory_header(FILE *stream, const km_pscf_field *field) {
  write_cell(stream, field);
  write_count(stream, "N_monomer", 10, field->columns);
  fputc('\n', stream);
}

km_status km_pscf_write_frame(km_context *context, FILE *stream, const km_pscf_field *field,
                              int64_t step) {
  km_print(stream, "i = %" PRId64 "\n", step);
  write_mesh(stream, "mesh ", 11, &field->mesh);
  KM_TRY(write_points(context, stream, field));
  fputc('\n', stream);
  return KM_OK;
}

void km_pscf_write_stars(FILE *stream, const km_pscf_field *field) {
  write_cell(stream, field);
  write_count(stream, "N_basis", 17, km_basis_count(field->basis));
  for (int64_t function = 0; function < km_basis_count(field->basis); function++) {
    const int64_t number = field->basis->function_stars[function];
    const km_star star = km_basis_star_at(field->basis, number);
    fprintf(stream, "%6" PRId64, function);
    put_integer(stream, 6, number);
    put_integer(stream, 5, star.end - star.begin);
    put_integer(stream, 8, star.begin);
    put_integer(stream, 8, star.end);
    put_integer(stream, 4, star.invert);
    for (int axis = 0; axis < field->mesh.dimension; axis++) {
      put_integer(stream, 6, star.label[axis]);
    }
    fputc('\n', stream);
  }
}

void km_pscf_write_waves(FILE *stream, const km_pscf_field *field) {
  write_cell(stream, field);
  write_count(stream, "N_wave", 13, field->basis->live_waves);
  int64_t row = 0;
  for (int64_t function = 0; function < km_basis_count(field->basis); function++) {
    const int64_t number = field->basis->function_stars[function];
    const int64_t begin = km_basis_star_at(field->basis, number).begin;
    km_star_wave waves[KM_MAX_ROTATIONS];
    const int count = km_basis_star_waves(field->basis, number, waves);
    for (int wave = 0; wave < count; wave++) {
      fprintf(stream, "%8" PRId64, row++);
      put_integer(stream, 8, begin + wave);
      for (int axis = 0; axis < field->mesh.dimension; axis++) {
        put_integer(stream, 5, waves[wave].image[axis]);
      }
      put_integer(stream, 6, number);
      km_print(stream, " %16.7e", waves[wave].coefficient.re);
      km_print(stream, " %16.7e", waves[wave].coefficient.im);
      fputc('\n', stream);
    }
  }
}
