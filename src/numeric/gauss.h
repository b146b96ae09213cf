/* Gauss-Legendre quadrature. */
#ifndef KM_NUMERIC_GAUSS_H
#define KM_NUMERIC_GAUSS_H

/* Fills in the rising nodes and the weights of the rule of `count` points on the interval from 0 to
 * 1, which is exact for polynomials of degree under 2 x count. */
void km_gauss_legendre(int count, double *nodes, double *weights);

#endif
