/* Fields in a periodic cell, in VTK's legacy binary format, which ParaView and VisIt read. */
#ifndef KM_FORMATS_VTK_H
#define KM_FORMATS_VTK_H

#include <stdio.h>

#include "kmatter/crystal.h"

/* `values` is [count][mesh points], and field i is named `stem`_i. The far faces repeat the near
 * ones, so that copies of the cell join up. A failure shows in ferror. */
void km_vtk_write(FILE *stream, const km_cell *cell, const km_mesh *mesh, const char *stem,
                  int count, const double *values);

#endif
