/* Which deformations of the cell a relaxation may make. The lattice vectors, as rows, are those of
 * the first cell times a matrix F. */
#ifndef KM_DFT_IONS_FREEDOM_H
#define KM_DFT_IONS_FREEDOM_H

/* What may change of the cell; the names after the first are those of pw.x's cell_dofree. */
typedef enum km_cell_freedom {
  KM_CELL_FIXED = 0,
  KM_CELL_ALL,
  KM_CELL_A,
  KM_CELL_B,
  KM_CELL_C,
  KM_CELL_FIXA,
  KM_CELL_FIXB,
  KM_CELL_FIXC,
  KM_CELL_X,
  KM_CELL_Y,
  KM_CELL_Z,
  KM_CELL_XY,
  KM_CELL_XZ,
  KM_CELL_YZ,
  KM_CELL_XYZ,
  KM_CELL_SHAPE,
  KM_CELL_VOLUME,
  KM_CELL_2DXY,
  KM_CELL_2DSHAPE,
  KM_CELL_EPITAXIAL_AB,
  KM_CELL_EPITAXIAL_AC,
  KM_CELL_EPITAXIAL_BC
} km_cell_freedom;

/* An orthonormal basis of the changes of F that are not allowed. */
typedef struct km_cell_limits {
  int count;
  double normals[9][9];
} km_cell_limits;

/* `kept_lattice` is pw.x's ibrav, or 0 if the type of the lattice may change. */
km_cell_limits km_cell_limits_at(km_cell_freedom freedom, int kept_lattice,
                                 const double first[3][3], const double deformation[3][3]);

/* Takes from a change of F, or from a gradient, what is not allowed. */
void km_cell_limits_project(const km_cell_limits *limits, double change[9]);

/* Scales the cell back to the first volume or area, if that is to be kept. */
void km_cell_restore_size(km_cell_freedom freedom, const double first[3][3], double cell[3][3]);

#endif
