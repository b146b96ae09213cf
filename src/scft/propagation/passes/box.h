/* The Fourier transform of a symmetric field from only the points of its box (crystal/orbits.h).
 * The sum of a wave over the box's subgroup H is a short sum of products of one cosine or sine for
 * each axis,
 *
 *   b_G(r) = sum over (R, t) in H of exp(i G.(R r + t)) = sum_p T_p u_p(x) v_p(y) w_p(z).
 *
 * A symmetric field f with the amplitudes A(G), on a mesh of P points, then has
 *
 *   A(G) = sum over the box of weight f conj(b_G) / (P |H|),     f = sum_G Re(A(G) b_G) / |H|.
 *
 * So its transform needs only real matrices of cosines and sines, and no phases between them. */
#ifndef KM_SCFT_PROPAGATION_PASSES_BOX_H
#define KM_SCFT_PROPAGATION_PASSES_BOX_H

#include <stdlib.h>

#include "core/arithmetic.h"
#include "crystal/orbits.h"

enum {
  KM_MAX_PRODUCTS = 8,
  KM_WAVE_CLASSES = 64 /* The factors T depend only on a wave's indices modulo 4. */
};

/* Along each axis, harmonic 2 n is the cosine of the index n, and harmonic 2 n + 1 is its sine. */
typedef struct km_box_product {
  int32_t harmonic[3];
  km_complex factor;
} km_box_product;

typedef struct km_wave_class {
  int count;
  km_axes sines[KM_MAX_PRODUCTS]; /* the axes along which each product has a sine */
  km_complex factors[KM_MAX_PRODUCTS];
} km_wave_class;

typedef struct km_box {
  int32_t size[3]; /* of the mesh */
  km_point_box points;
  /* Waves that differ only in signs give equal terms of f if H or conjugation relates them. Each of
   * these sets of reversed axes stands for 8 / reversal_count choices of signs. */
  int reversal_count;
  km_axes reversals[4];
  km_wave_class classes[KM_WAVE_CLASSES];
} km_box;

void km_box_init(km_box *box, const km_orbits *orbits);

/* Gives the axes along which a wave is its own negative, so that its sine vanishes on the mesh. */
static inline km_axes km_box_flat_axes(const km_box *box, const int32_t wave[3]) {
  km_axes flat = 0;
  for (int a = 0; a < 3; a++) {
    flat |= (km_axes)(wave[a] == 0 || 2 * abs(wave[a]) == box->size[a]) << a;
  }
  return flat;
}

/* Lists the products of b_G and gives their number. No index may exceed half of the mesh. */
static inline int km_box_expand(const km_box *box, const int32_t wave[3],
                                km_box_product products[KM_MAX_PRODUCTS]) {
  const km_wave_class *own = &box->classes[(wave[0] & 3) << 4 | (wave[1] & 3) << 2 | (wave[2] & 3)];
  int count = 0;
  for (int p = 0; p < own->count; p++) {
    km_box_product *product = &products[count];
    double sign = 1;
    for (int a = 0; a < 3; a++) {
      const bool is_sine = km_axes_has(own->sines[p], a);
      product->harmonic[a] = 2 * abs(wave[a]) + is_sine;
      sign = is_sine && wave[a] < 0 ? -sign : sign;
    }
    product->factor = (km_complex){sign * own->factors[p].re, sign * own->factors[p].im};
    count += (own->sines[p] & km_box_flat_axes(box, wave)) == 0;
  }
  return count;
}

#endif
