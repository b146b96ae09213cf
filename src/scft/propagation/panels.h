/* The contour step on a mesh with no symmetry, as a GPU takes it: in panels.
 *
 * A panel is a part of the mesh that fits one thread block's shared memory. It is a strip of whole
 * lines along one axis, or a whole plane. Diffusions along different axes commute, so successive
 * diffusions can take the axes in opposite orders. A panel then ends one diffusion, applies the
 * pointwise operation (integrator.h), and begins the next, in one visit. With x the axis of the
 * strips, K a diffusion over half a step and L one over a whole step, an RQM4 step is two phases:
 *
 *   strips   end the last step with Kx;  then Kx E q as field 0, and Lx E^2 q as field 1
 *   planes   Kyz E^2 Kyz on field 0, and Lyz on field 1
 *
 * A step of beads is one phase. If a plane is too large, strips along y and along z take its place.
 *
 * A symmetric circulant of even size n commutes with a shift by n / 2 and with a reflection. These
 * map each point j < n / 4 to a set of four points, and folding replaces the four values by their
 * four sums with signs. The circulant is then four blocks, which take a quarter of the work. So is
 * the transform to sines and cosines, by which a slanted plane diffuses. */
#ifndef KM_SCFT_PROPAGATION_PANELS_H
#define KM_SCFT_PROPAGATION_PANELS_H

#include "core/arithmetic.h"

enum {
  KM_FOLD = 4,       /* the points in a folded set, and the blocks of a matrix */
  KM_PANEL_TILE = 8, /* A block is padded to square tiles of this size. */
  KM_WARP_TILES = 6, /* One warp multiplies by a whole block of up to this many tiles a side. */
  KM_SPLIT_TILES = 4 /* Of a larger block, each warp computes this many tiles of outputs. */
};

typedef struct km_panel_axis {
  int32_t size;
  int32_t stride, work_stride; /* between its points in a slice, and in a workspace's fields */
  int64_t table;               /* The diffusion table has its circulant at this offset. */
  const double *transforms[2]; /* A slanted axis has these instead: to sinusoids, and back. */
} km_panel_axis;

typedef struct km_panels {
  int dimension;   /* This is 0 if the step is not taken in panels. */
  bool has_planes; /* Axes 1 and 2 diffuse together. Otherwise each axis has its own strips. */
  /* The planes would be scattered in a slice, so the workspace orders the axes differently. It then
   * has a copy of E in that order, after field 0. */
  bool is_permuted;
  km_panel_axis axes[3]; /* A step begins and ends in the strips along the first of these. */
} km_panels;

/* Counts the folded sets of a line. If n / 2 is odd, the last set has each of its points twice. */
KM_INLINE int km_fold_count(int size) {
  return (size + 2) / KM_FOLD;
}

KM_INLINE int km_fold_point(int size, int set, int member) {
  const int half = size >> 1;
  return member / 2 * half + (member % 2 == 0 ? set : half - 1 - set);
}

/* Gives the sign with which a member of a set enters the sum that a block acts on. */
KM_INLINE int km_fold_sign(int block, int member) {
  return (block & member) == 1 || (block & member) == 2 ? -1 : 1;
}

/* A matrix gives half the weight to a set that has its points twice. */
KM_INLINE double km_fold_weight(int size, int set) {
  return km_fold_point(size, set, 0) == km_fold_point(size, set, 1) ? 0.5 : 1;
}

/* Gives the wave number of an output of the transform. Blocks 0 and 3 give cosines about the point
 * -1/2, and blocks 1 and 2 give sines. The wave n / 2 takes the place of the sine of wave 0. */
KM_INLINE int km_fold_wave(int size, int block, int output) {
  return block == 1 && output == 0 && size % KM_FOLD == 0 ? size / 2 : 2 * output + block / 2;
}

KM_INLINE bool km_fold_is_sine(int block) {
  return block == 1 || block == 2;
}

/* Counts the tiles along each side of a block. */
KM_INLINE int km_panel_tiles(int size) {
  const int tiles = (int)km_divide_up(km_fold_count(size), KM_PANEL_TILE);
  return tiles <= KM_WARP_TILES ? tiles : (int)km_round_up(tiles, KM_SPLIT_TILES);
}

KM_INLINE int km_panel_matrix_reals(int size) {
  const int side = km_panel_tiles(size) * KM_PANEL_TILE;
  return KM_FOLD * side * side;
}

typedef struct km_panel_entry {
  int block, output, input;
  bool is_padding;
} km_panel_entry;

/* Says what a matrix holds at `index`. It is stored as [block][tile of inputs][tile of outputs],
 * and each tile in the order in which a warp's threads give it to the tensor cores. */
KM_INLINE km_panel_entry km_panel_entry_at(int size, int index) {
  const int tiles = km_panel_tiles(size);
  const int tile = index / (KM_PANEL_TILE * KM_PANEL_TILE);
  const int lane = index / 2 % 32;
  km_panel_entry entry;
  entry.block = tile / (tiles * tiles);
  entry.output = tile % tiles * KM_PANEL_TILE + lane / 4 % 2 * 4 + lane / 8;
  entry.input = tile / tiles % tiles * KM_PANEL_TILE + index % 2 * 4 + lane % 4;
  entry.is_padding = km_max(entry.output, entry.input) >= km_fold_count(size);
  return entry;
}

/* Gives entry `index` of the circulant that has this first column. */
KM_INLINE double km_panel_circulant(int size, const double *column, int index) {
  const km_panel_entry entry = km_panel_entry_at(size, index);
  double sum = 0;
  for (int member = 0; member < KM_FOLD && !entry.is_padding; member++) {
    const int distance = entry.output - km_fold_point(size, entry.input, member);
    sum += km_fold_sign(entry.block, member) * column[distance < 0 ? -distance : distance];
  }
  return sum * km_fold_weight(size, entry.input) / KM_FOLD;
}

/* Gives the distance between a panel's rows of `length` reals. It is an odd multiple of four, so
 * that a tile is spread over all banks of the shared memory, whichever way its lines run. */
KM_INLINE int km_panel_pitch(int length) {
  return (length + 3) / 8 * 8 + 4;
}

KM_INLINE int64_t km_plane_reals(int rows, int columns) {
  return (int64_t)KM_FOLD * km_fold_count(rows) * km_panel_pitch(KM_FOLD * km_fold_count(columns));
}

#endif
