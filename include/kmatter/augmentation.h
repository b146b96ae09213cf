/* The augmentation charges of ultrasoft pseudopotentials (docs/c-interface.md).
 *
 * A species has radial functions n, each with an angular momentum l, and projectors x = (n, l, m)
 * in the order of n, then m = -l .. l. Pairs x <= x' are packed as p = x'(x' + 1) / 2 + x, and so
 * are pairs of radial functions. The weight w_p is 1 if x = x' and 2 otherwise. In a cell of volume
 * V, with real spherical harmonics R and the radial table I,
 *
 *   Q_p(G) = (4 pi / V) sum_LM (-i)^L R_LM(G / |G|) <R_lm|R_LM|R_l'm'> I_nn'L(|G|).
 *
 * Any one unit of length and of energy will do. A call that refuses its arguments changes nothing,
 * and no output may overlap an input. All results have the same bits from run to run. */
#ifndef KMATTER_AUGMENTATION_H
#define KMATTER_AUGMENTATION_H

#include "kmatter/buffer.h"

/* density[g] += sum_p weights[p] Q_p(g) d_p(g), without conjugation. `q` and `d` are arrays of
 * doubles in SIRIUS's layout: element p of wave g has its real part at p + 2 g leading, and its
 * imaginary part `leading` further on. `density` holds a km_complex for each wave. */
KM_API km_status km_augmentation_sum(km_context *context, int64_t pairs, int64_t waves,
                                     const km_buffer *q, int64_t q_leading, const km_buffer *d,
                                     int64_t d_leading, const km_buffer *weights,
                                     km_buffer *density);

/* One kind of atom, in host memory: its projectors and its radial table. */
typedef struct km_species km_species;

typedef struct km_species_shape {
  int radial_functions;
  const int *angular_momenta; /* one for each radial function */
  /* The table holds |G| = 0, step, ..., (points - 1) step, and is read by a cubic through the
   * point below |G| and the next three. pw.x takes a step of 0.01 / bohr. */
  int64_t table_points;
  double table_step;
} km_species_shape;

/* `table` is I, as [L = 0 .. twice the largest l][radial pairs][table points]. Only the rows with
 * |l - l'| <= L <= l + l' and l + l' + L even are read. */
KM_API km_status km_species_create(km_context *context, const km_species_shape *shape,
                                   const double *table, km_species **species);

/* The same with I_nn'L(q) = sum_i weights[i] Q_nn'L(radii[i]) j_L(q radii[i]). `charges` is Q with
 * its factor r^2, as [L][radial pairs][mesh points]; the weights are those of any quadrature. */
KM_API km_status km_species_integrate(km_context *context, const km_species_shape *shape,
                                      int64_t mesh_points, const double *radii,
                                      const double *weights, const double *charges,
                                      km_species **species);
KM_API void km_species_destroy(km_species *species);

KM_API int km_species_projectors(const km_species *species);
KM_API int64_t km_species_pairs(const km_species *species);

/* The overlap charges q_p = V Q_p(0), one for each pair. Valid as long as the species. */
KM_API const double *km_species_overlaps(const km_species *species);

/* The operator for the atoms of one species on one set of waves. */
typedef struct km_augmentation km_augmentation;

typedef struct km_augmentation_options {
  size_t size;
  /* Densities handled in each call, 1 to 4: charge, then magnetisation. Default 1. */
  int components;
  /* The waves hold only one of G and -G, as at Gamma; sums count each twice, but G = 0 once. */
  bool half_sphere;
} km_augmentation_options;

KM_API void km_augmentation_options_fill(km_augmentation_options *options, size_t size);
#define km_augmentation_options_init(options)                                                      \
  km_augmentation_options_fill(options, sizeof *(options))

/* The arrays are host memory, and the plan keeps its own copy of them and of the species.
 * `miller` is [waves][3], in any order. `cell` is the three lattice vectors, one after another.
 * `positions` is [atoms][3], in fractions of those vectors. The table must reach the longest G. */
KM_API km_status km_augmentation_create(km_context *context, const km_species *species,
                                        int64_t waves, const int32_t *miller, const double cell[9],
                                        int64_t atoms, const double *positions,
                                        const km_augmentation_options *options,
                                        km_augmentation **augmentation);
KM_API void km_augmentation_destroy(km_augmentation *augmentation);

/* The bytes that the plan holds on the device. No later call allocates. */
KM_API int64_t km_augmentation_bytes(const km_augmentation *augmentation);

/* A new cell keeps the Miller indices and the atoms' fractions. */
KM_API km_status km_augmentation_set_cell(km_augmentation *augmentation, const double cell[9]);
KM_API km_status km_augmentation_set_positions(km_augmentation *augmentation,
                                               const double *positions);

/* Below, density and D matrices are doubles, [components][atoms][pairs]; densities and potentials
 * are km_complex, [components][waves]; and t_a is the position of atom a.
 *
 * density(G) += sum_p w_p Q_p(G) sum_a n_pa exp(-i G.t_a) */
KM_API km_status km_augmentation_add_density(km_augmentation *augmentation,
                                             const km_buffer *density_matrices, km_buffer *density);

/* D_pa += V sum_G Re[conj(Q_p(G)) v(G) exp(i G.t_a)], the adjoint of the above. */
KM_API km_status km_augmentation_add_d_matrices(km_augmentation *augmentation,
                                                const km_buffer *potential, km_buffer *d_matrices);

/* The derivatives of E = sum w_p n_pa D_pa, summed over the components, at fixed n and v(G). Both
 * are Cartesian and in host memory: forces[a][i] = -dE/dt_ai, and with pw.x's sign
 * stress[i][j] = -(1 / V) dE/d(strain_ij). */
KM_API km_status km_augmentation_forces(km_augmentation *augmentation,
                                        const km_buffer *density_matrices,
                                        const km_buffer *potential, double *forces);
KM_API km_status km_augmentation_stress(km_augmentation *augmentation,
                                        const km_buffer *density_matrices,
                                        const km_buffer *potential, double stress[9]);

/* Writes Q_p(G) of `count` waves, from number `first`, in the layout of km_augmentation_sum. */
KM_API km_status km_augmentation_tabulate(km_augmentation *augmentation, int64_t first,
                                          int64_t count, km_buffer *q, int64_t q_leading);

#endif
