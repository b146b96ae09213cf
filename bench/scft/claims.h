/* Tables other than the cases' times. */
#ifndef KM_BENCH_CLAIMS_H
#define KM_BENCH_CLAIMS_H

/* What sharing the propagators of equal arms saves. */
void bench_star(void);

/* The most memory that sigma-128 holds and, on a GPU, a 256^3 mesh under a cap. */
void bench_memory(void);

/* On a GPU, how an iteration's time grows with the mesh. */
void bench_scaling(void);

/* How far single precision gets. */
void bench_single(void);

/* The time for many different gyroids in one batch, with making their solvers. */
void bench_batch(void);

#endif
