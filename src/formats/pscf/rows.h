/* An r-grid file has the first axis fastest and a point's columns side by side; memory has the last
 * axis fastest and one column after another. */
#ifndef KM_FORMATS_PSCF_ROWS_H
#define KM_FORMATS_PSCF_ROWS_H

#include "core/arithmetic.h"
#include "crystal/cell.h"
#include "formats/pscf/field.h"

/* Copies a field's values to `rows`, in the file's order, or back. Going a cache line at a time
 * along the last axis halves the time of reading or writing a large file. */
static inline void km_pscf_copy_rows(const km_pscf_field *field, double *rows, bool to_rows) {
  const int64_t line = 8;
  const km_mesh *mesh = &field->mesh;
  const int64_t n[3] = {km_mesh_size(mesh, 0), km_mesh_size(mesh, 1), km_mesh_size(mesh, 2)};
  for (int64_t first = 0; first < n[2]; first += line) {
    for (int64_t j = 0; j < n[1]; j++) {
      for (int64_t i = 0; i < n[0]; i++) {
        for (int64_t column = 0; column < field->columns; column++) {
          for (int64_t k = first; k < km_min(first + line, n[2]); k++) {
            double *in_memory = field->values + ((column * n[0] + i) * n[1] + j) * n[2] + k;
            double *in_file = rows + ((k * n[1] + j) * n[0] + i) * field->columns + column;
            *(to_rows ? in_file : in_memory) = *(to_rows ? in_memory : in_file);
          }
        }
      }
    }
  }
}

#endif
