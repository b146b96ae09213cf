/* The augmentation operator's loops on the device. None is given an empty range. */
#ifndef KM_OPERATORS_AUGMENTATION_KERNELS_H
#define KM_OPERATORS_AUGMENTATION_KERNELS_H

#include "core/context.h"
#include "operators/augmentation/expansion.h"

/* The arguments of km_augmentation_sum. */
typedef struct km_bare_sum {
  int64_t pairs, waves;
  const double *q, *d;
  int64_t q_leading, d_leading;
  const double *weights;
  km_complex *density;
} km_bare_sum;

/* w_p Q_p d_p; q and d point to the wave's real parts. */
KM_INLINE km_complex km_bare_term(const km_bare_sum *job, const double *q, const double *d,
                                  int64_t pair) {
  const double weight = job->weights[pair];
  const km_complex charge = {weight * q[pair], weight * q[pair + job->q_leading]};
  const km_complex matrix = {d[pair], d[pair + job->d_leading]};
  return km_complex_product(charge, matrix);
}

/* Up to KM_GROUP_ATOMS atoms, each with a number for each channel of a batch. */
typedef struct km_atom_group {
  int count;
  const double *positions; /* [count][3], in fractions */
  double *moments;         /* [count][stride], from the batch's first channel */
  int64_t stride;
} km_atom_group;

typedef struct km_augmentation_kernels {
  km_status (*sum)(km_context *context, const km_bare_sum *job);
  /* results[count][rows] is set to, or has added, the matrix times each of vectors[count][columns].
   */
  km_status (*transform)(km_context *context, const km_sparse *matrix, int64_t count,
                         const double *vectors, bool add, double *results);
  /* Adds to the density that of these atoms' moments. */
  km_status (*spread)(km_context *context, const km_expansion *expansion,
                      const km_atom_group *atoms, km_complex *density);
  /* The adjoint, times V: sets the atoms' moments to the term's sums over the waves. */
  km_status (*project)(km_context *context, const km_expansion *expansion, const km_term *term,
                       const km_complex *potential, double *scratch, const km_atom_group *atoms);
  /* The doubles of scratch that `project` needs. */
  int64_t (*scratch)(const km_context *context, int64_t waves);
  km_status (*tabulate)(km_context *context, const km_expansion *expansion,
                        const km_sparse *by_pair, double *q, int64_t leading);
} km_augmentation_kernels;

KM_DECLARE_KERNELS(augmentation);

#endif
