/* A program is a contour step or a Fourier transform, written as data: a short list of linear
 * passes over a field, each of which ends in a pointwise operation. The host builds it once
 * (passes/), and each back end has one interpreter for it. So no kernel has cases for the space
 * group, the lattice or the chain model.
 *
 * A field has one value for each orbit, which is a set of mesh points that the group makes equal.
 * Pointers are device memory unless marked, and `void` stands for reals in the plan's precision. */
#ifndef KM_SCFT_PROPAGATION_PROGRAM_H
#define KM_SCFT_PROPAGATION_PROGRAM_H

#include "core/arithmetic.h"
#include "numeric/fft.h"
#include "scft/propagation/integrator.h"
#include "scft/propagation/panels.h"

/* The formulas that kernels share are written for the type km_real. A back end compiles them twice,
 * with KM_REAL defined as double and as float. */
#ifndef KM_REAL
#define KM_REAL double
#endif
typedef KM_REAL km_real;

enum {
  KM_TILE = 8,             /* A matrix pass works on tiles of this many lines and inputs. */
  KM_ROW_TILE = 16,        /* A matrix's rows are padded to a multiple of this. */
  KM_ARRAY_ALIGNMENT = 32, /* Arrays start on a multiple of this many reals. */
  KM_MAX_INPUTS = 1024,    /* A line of a matrix pass has at most this many reals. */
  KM_MAX_MATRIX_SIZE = KM_MAX_INPUTS / 2, /* So matrices serve axes of up to this many points. */
  KM_MAX_QUARTERED_SIZE = 192,
  KM_MAX_PASSES = 6, /* One diffusion or transform takes at most this many. */
  KM_MAX_STAGES = KM_MAX_DIFFUSIONS * KM_MAX_PASSES,
  KM_FFT_COLUMNS = 32,
  KM_COUNTERS = 8192,
  KM_LAPLACIAN_PARTS = 4,
  KM_RING = 8 /* The exact integrator adds this many vectors to its slices at a time. */
};

typedef enum km_pass_kind {
  /* Each line is gathered and multiplied by one matrix. Its outputs go to line x pitch + row, or to
   * the orbits that `scatter` names. */
  KM_PASS_MATRIX,
  /* Output i is input gather[i], or input i if there is no table. There is one line. */
  KM_PASS_PICK,
  /* Each "line" is a plane or the whole mesh, and goes through an FFT. They lie `inputs` apart. */
  KM_PASS_FORWARD,
  KM_PASS_BACKWARD,
  /* A large FFT takes two passes, so that threads can share it. The pass above leaves out the first
   * axis. These work in place along that axis, through all of the lines, for KM_FFT_COLUMNS waves
   * at a time.
   */
  KM_PASS_FORWARD_COLUMNS,
  KM_PASS_BACKWARD_COLUMNS,
  /* Each line is multiplied by a circulant that is split into four blocks, and stays in the mesh's
   * order. This needs no index tables, but a mesh with no symmetry and with sizes that four
   * divides. */
  KM_PASS_QUARTERED,
  /* One step of the exact integrator's recurrence (chebyshev.h), on `outputs` orbits. */
  KM_PASS_RECURRENCE
} km_pass_kind;

/* A symmetric circulant commutes with the mirror j -> n - 1 - j and the shift j -> j + n / 2. These
 * join a line's rows into sets, and sums and differences within each set split the matrix into
 * blocks. Two blocks are half of the arithmetic, and four are a quarter. The matrix is then stored
 * as [block][input set][output set]. */
typedef struct km_split {
  int32_t blocks, sets;   /* There are no blocks if the matrix is whole. */
  const int32_t *members; /* [sets][blocks]: the rows of each set, perhaps with repeats */
} km_split;

KM_INLINE int64_t km_split_size(const km_split *split) {
  return (int64_t)split->blocks * split->sets * split->sets;
}

typedef struct km_pass {
  km_pass_kind kind;
  int32_t lines;
  int64_t inputs, outputs, pitch; /* These count the reals of one line. */
  int64_t stride;                 /* In a quartered pass, a line's points lie this far apart. */
  const int32_t *gather;          /* In a matrix pass, it is in the order of km_gather_entry. */
  const int32_t *scatter; /* [lines][pitch]; -1 skips an orbit that another output supplies. */
  const void *matrix;     /* [km_pass_depth][km_pass_height], padded with zeros */
  int64_t table;          /* If `matrix` is NULL, the diffusion table has it at this offset. */
  int64_t multiplier;     /* Unless -1, the table's offset of one factor per complex output. */
  const km_fft *fft;      /* On the host: a plan, and for columns another for the last few. */
  km_split split;         /* Only a back end with km_pass_costs.splits_circulants meets one. */
  const uint16_t *slot_outputs; /* Unless NULL, the outputs go to slots (cpu/slots.h). */
} km_pass;

KM_INLINE int km_pass_depth(const km_pass *pass) {
  return (int)km_round_up(pass->inputs, KM_TILE);
}

KM_INLINE int km_pass_height(const km_pass *pass) {
  return (int)km_round_up(pass->outputs, KM_ROW_TILE);
}

/* A gather table is stored as square tiles of lines by inputs, as both back ends multiply them. */
KM_INLINE int64_t km_gather_entry(const km_pass *pass, int64_t line, int64_t input) {
  const int64_t tile = line / KM_TILE * (km_pass_depth(pass) / KM_TILE) + input / KM_TILE;
  return (tile * KM_TILE + line % KM_TILE) * KM_TILE + input % KM_TILE;
}

typedef struct km_pass_list {
  int count;
  km_pass passes[KM_MAX_PASSES];
} km_pass_list;

void km_pass_list_extend(km_pass_list *list, const km_pass_list *more);

/* A stage applies a pass to the first `fields` fields. `source` and `target` are offsets into each
 * field's part of the workspace. */
typedef struct km_stage {
  km_pass pass;
  int fields;
  km_finish finish;
  int64_t source, target;
  bool is_independent; /* It neither reads nor writes what the stage before it writes. */
} km_stage;

/* Says where the stages before a recurrence leave the parts of minus the Laplacian. */
typedef struct km_laplacian {
  int count;
  bool has_planes; /* Otherwise each stage before the recurrence is an independent matrix pass. */
  const int32_t *places; /* [count][pitch]: each part's offset in the workspace, for each orbit */
  int64_t pitch;
  int64_t ring; /* KM_RING vectors lie at this offset in the workspace, `pitch` apart. */
} km_laplacian;

/* A program runs in a workspace, which has `field_stride` reals for each field: first its values on
 * the orbits, and then two arrays that the passes write in turn. */
typedef struct km_program {
  int64_t orbits;
  int fields;
  int64_t field_stride;
  double extrapolation; /* See KM_FINISH_EXTRAPOLATE. */
  bool loads;           /* The input is a slice, and not what is in the workspace. */
  bool has_fft;
  km_laplacian laplacian; /* Its count is 0 unless the last stage is a recurrence. */
  km_panels panels;       /* A contour step that is taken in panels has no stages. */
  double nanoseconds;     /* This is an estimate of one run on one CPU core. */
  int stage_count;
  km_stage stages[KM_MAX_STAGES];
} km_program;

KM_INLINE int64_t km_workspace_size(const km_program *program) {
  return program->fields * program->field_stride;
}

/* Gives a program with no stages yet, whose workspace is large enough for any pass of the list. */
km_program km_program_for(int64_t orbits, const km_pass_list *list, int fields, double nanoseconds);

/* Appends the passes as stages that start at offset `source`. Returns the result's offset. */
int64_t km_program_append(km_program *program, const km_pass_list *list, int fields, int64_t source,
                          km_finish finish);

/* The series of the exact integrator (chebyshev.h) that gives some consecutive slices. */
typedef struct km_series {
  const void *w;
  double diffusivity; /* b^2 / 6 */
  double centre, inverse_radius;
  int terms, slice_count;
  const double *coefficients; /* [turns of the ring][slice_count][KM_RING], padded with zeros */
} km_series;

/* Consecutive contour steps of one propagator. */
typedef struct km_step_range {
  const void *start;
  const void *boltzmann; /* NULL counts as 1. */
  const void *tables;    /* This is the diffusion table of field 0, and that of field 1 follows. */
  void *const *slices;   /* [steps]: where to store each new slice; NULL discards it. */
  /* If this is not NULL, the range takes one step of the program for each term of the series, and
   * `slices` has the series' slice_count entries. */
  const km_series *series;
} km_step_range;

/* A run takes range i through a program `steps` times, in workspace i. Each range has its own field
 * and tables, so one run can advance both directions, all species, and several states on a mesh. */
typedef struct km_run {
  const km_step_range *ranges;
  int range_count, steps;
  int64_t table_size;
  double laplacian_weights[KM_LAPLACIAN_PARTS]; /* the factor that the cell gives each part */
  void *scratch;                                /* The workspaces lie here, one after another. */
  int64_t scratch_size; /* in reals; a back end may use what the workspaces leave */
  uint32_t *counters;   /* [KM_COUNTERS], for the back end's barriers; zero between runs */
} km_run;

KM_INLINE int km_range_steps(const km_run *run, int index) {
  const km_series *series = run->ranges[index].series;
  return series != NULL ? series->terms : run->steps;
}

#endif
