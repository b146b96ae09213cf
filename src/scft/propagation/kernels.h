/* What a back end supplies for propagation: its kernels in each precision, its costs and its
 * limits. Pointers are to device memory, and `void` stands for reals in the plan's precision. */
#ifndef KM_SCFT_PROPAGATION_KERNELS_H
#define KM_SCFT_PROPAGATION_KERNELS_H

#include "core/loops.h"
#include "core/memory.h"
#include "scft/propagation/chebyshev.h"
#include "scft/propagation/density.h"
#include "scft/propagation/spectra.h"

#define KM_PROPAGATION_LOOPS(MAP, SUM)                                                             \
  MAP(images, 15)                                                                                  \
  MAP(boltzmann, 10)                                                                               \
  MAP(join, 1)                                                                                     \
  MAP(concentration, 10)                                                                           \
  MAP(synthesis, 2)                                                                                \
  MAP(analysis, 4)

typedef struct km_field_kernels {
  km_status (*run)(km_context *context, const km_program *program, const km_run *run);
  /* Fills one diffusion table for each of `count` rates. */
  km_status (*fill_tables)(km_context *context, const km_table_layout *layout,
                           const km_metric *metric, int count, const double *rates, void *tables);
  /* Sets the density to the weighted sum over the pairs, plus what it held if `adds` is set. */
  km_status (*add_density)(km_context *context, int64_t orbits, int count,
                           const km_slice_pair *pairs, bool adds, void *density);
  km_status (*add_stress_sums)(km_context *context, const km_stress_sum *stress,
                               const void *scratch, int count, const km_slice_pair *pairs,
                               km_parts parts);
  /* Fills totals[count][KM_TOTALS] with each block's summed `parts` and its mean density. `members`
   * has the number of points in each orbit, and NULL counts as 1. */
  km_status (*total)(km_context *context, int64_t orbits, const int32_t *members, int64_t points,
                     int count, const km_density_contribution *blocks, km_parts parts,
                     double *totals);
  /* Fills in the results of `count` probes. The other arguments are those of `total`. */
  km_status (*probe)(km_context *context, int64_t orbits, const int32_t *members, int64_t points,
                     int count, const km_field_probe *probes, double *results);
  KM_LOOP_SLOTS(KM_PROPAGATION_LOOPS)
} km_field_kernels;

/* The times of the operations in one diffusion, in nanoseconds. Only the ranking of methods
 * depends on them, so they are round figures. */
typedef struct km_pass_costs {
  double pass;            /* to start a pass */
  double entry;           /* to read one entry of its matrix */
  double product;         /* for one multiplication and addition */
  double gathered;        /* to read one input through an index table */
  double fft_axis;        /* to start an FFT along one axis */
  double butterfly;       /* for each of the n log2 n units of work in an FFT */
  double streamed;        /* to copy one value to or from an FFT's array */
  bool splits_circulants; /* It runs matrix passes that have a km_split. */
} km_pass_costs;

/* The planner reads only these costs and limits, and never asks which device it is on. */
typedef struct km_propagation_costs {
  km_pass_costs nanoseconds;
  /* A stage of a program takes the device as long as one CPU core needs for this much work, however
   * small it is. So does each of the other launches in a solve. */
  double idle_nanoseconds;
  /* A term of a series with no planes is this many times faster than its stages would be alone. */
  double series_speedup;
  int series_vectors; /* A series runs faster with scratch for this many more vectors. */
  bool has_quartered_pass;
  /* Unless NULL, this rearranges the tables of the exact integrator's step to suit the back end. */
  km_status (*arrange_series)(km_pool *pool, km_program *step);
  int64_t panel_reals; /* the room for a panel (panels.h), or 0 if there is no kernel for them */
  bool prefers_single; /* Single precision is so much faster that early iterations should use it. */
  /* Slices are added to the density in batches of about this many bytes. */
  int64_t batch_bytes;
  /* A sum over a slice is split into one partial sum per `part_orbits`, up to `most_parts`. */
  int part_orbits, most_parts;

  bool prefers_dft_matrices; /* Matrices serve better than an FFT for the transforms of w and c. */
  bool batches_ffts;         /* One FFT plan takes all planes at once, not one plane at a time. */
  int fft_alignment;         /* Each plane of an FFT starts on a multiple of this many reals. */
  int fft_work_spectra;      /* An FFT plan holds a work area of about this many spectra. */
  int64_t split_fft_points;  /* A lone FFT of this many points takes two passes; 0 means never. */
  /* A solve that uses FFTs on at most `most_graph_points` is recorded once through `graph`, and
   * then replayed. The limit is 0 where nothing can be recorded. */
  const km_graph_kernels *graph;
  int64_t most_graph_points;
} km_propagation_costs;

typedef struct km_propagation_kernels {
  const km_field_kernels *fields[2]; /* by km_precision */
  km_propagation_costs (*costs)(const km_context *context, km_precision precision);
} km_propagation_kernels;

KM_DECLARE_KERNELS(propagation);

#endif
