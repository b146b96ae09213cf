/* A panel (../panels.h) in a thread block's shared memory, and how points are folded into it. */
#ifndef KM_SCFT_PROPAGATION_CUDA_PANEL_CUH
#define KM_SCFT_PROPAGATION_CUDA_PANEL_CUH

#include "core/cuda.cuh"
#include "scft/propagation/step.h"

/* The kernel is compiled for three sizes of mesh, named by the most tiles along a side of a block
 * of their matrices. A thread has at most one cell of a small mesh's panel. The matrices of all but
 * a large mesh are staged in shared memory. */
enum {
  SMALL_MESH = 2,
  MEDIUM_MESH = 4,
  LARGE_MESH = KM_MAX_MATRIX_SIZE / (KM_FOLD * KM_PANEL_TILE)
};

enum {
  PANEL_LINES = 16, /* A warp multiplies this many lines at once. */
  STRIP_COLUMNS = 2 /* A thread folds this many lines of a strip at once. */
};

/* Divides by multiplying, which is exact while the dividend times the divisor is below 2^31. */
struct divisor {
  int value;
  uint32_t inverse;

  static divisor of(int value) {
    return {value, (1U << 31) / value + 1};
  }
  __device__ int divide(int dividend) const {
    return (int)__umulhi(2 * dividend, inverse);
  }
};

/* A panel is folded along its first side. Its second side is the other axis of a plane, or the
 * lines of a strip. Distances and places in shared memory are in bytes. */
struct panel_side {
  km_panel_axis axis;
  int sets, length; /* A side's `length` entries are a run of `sets` for each member of a set. */
  int step;         /* between its entries */
  int tiles;        /* along each side of a block of its matrices */
  int staged[2];    /* the places of those matrices in shared memory */
  bool is_own;      /* No earlier side has the same matrices. */
};

struct panel_shape {
  panel_side first, second;
  /* Planes lie along `outer`. The lines of strips are numbered along second.axis, and then outer.
   */
  km_panel_axis outer;
  divisor inner_lines;
  int lines;
  bool is_turned;    /* The first side is the contiguous one. */
  divisor row_cells; /* the sets of the contiguous side */
  int count;         /* the panels in the mesh */
  int spare_blocks;  /* the blocks of a team that get no panel in the last round */
  int cells, bytes;  /* of one panel */
};

#if __CUDA_ARCH__ >= 800

/* Shared memory is reached by its 32-bit addresses, which take far fewer instructions to work out
 * than pointers do. */
static __device__ inline int shared_origin() {
  extern __shared__ double2 staged[];
  return (int)__cvta_generic_to_shared(staged);
}

static __device__ inline double read_shared(int address) {
  double value;
  asm volatile("ld.shared.f64 %0, [%1];" : "=d"(value) : "r"(address) : "memory");
  return value;
}

static __device__ inline double2 read_shared_pair(int address) {
  double2 pair;
  asm volatile("ld.shared.v2.f64 {%0, %1}, [%2];"
               : "=d"(pair.x), "=d"(pair.y)
               : "r"(address)
               : "memory");
  return pair;
}

static __device__ inline void write_shared(int address, double value) {
  asm volatile("st.shared.f64 [%0], %1;" ::"r"(address), "d"(value) : "memory");
}

/* Gives threadIdx.x as a new value. Otherwise the compiler works out the addresses of every loop
 * once for the whole kernel, and runs out of registers. */
static __device__ inline unsigned thread_index() {
  unsigned index;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  return index;
}

/* Selects the order of an array's points: that of a slice, or that of a workspace's fields. */
typedef int32_t km_panel_axis::*point_order;
static constexpr point_order in_slice = &km_panel_axis::stride;
static constexpr point_order in_work = &km_panel_axis::work_stride;

/* The points that one thread folds together: a set of a plane's rows by a set of its columns, or a
 * set of points on each of a few lines of a strip. */
template <bool IsPlane> struct cell {
  static constexpr int columns = IsPlane ? KM_FOLD : STRIP_COLUMNS, size = KM_FOLD * columns;
  typedef double values[size];
  const panel_shape &shape;
  int panel, row, column;

  __device__ cell(const panel_shape &of, int panel_index, int index)
      : shape(of), panel(panel_index) {
    const int slow = shape.row_cells.divide(index);
    const int fast = index - slow * shape.row_cells.value;
    row = !IsPlane && shape.is_turned ? fast : slow;
    column = !IsPlane && shape.is_turned ? slow : fast;
  }

  __device__ int line(int c) const {
    return panel * shape.second.length + c * shape.second.sets + column;
  }

  /* Calls visit(i, address of point i, whether it is in the mesh). Lines past the end of the mesh
   * get the addresses of its last line. */
  template <typename Real, typename Visit>
  __device__ void each(Real *array, point_order order, Visit visit) const {
#pragma unroll
    for (int c = 0; c < columns; c++) {
      const int own = min(line(c), shape.lines - 1);
      const int outer = IsPlane ? panel : shape.inner_lines.divide(own);
      const int inner = IsPlane ? km_fold_point(shape.second.axis.size, column, c)
                                : own - outer * shape.inner_lines.value;
      const uint32_t origin = (outer * shape.outer.*order + inner * shape.second.axis.*order) * 8U;
#pragma unroll
      for (int r = 0; r < KM_FOLD; r++) {
        const int point = km_fold_point(shape.first.axis.size, row, r);
        visit(c * KM_FOLD + r,
              (Real *)((char *)array + (origin + point * (shape.first.axis.*order * 8U))),
              IsPlane || own == line(c));
      }
    }
  }

  /* `policy` tells the L2 cache how long to keep the values. */
  __device__ void load(const double *array, point_order order, uint64_t policy, values &own) const {
    each(array, order, [&](int i, const double *at, bool) {
      asm volatile("ld.relaxed.gpu.global.L2::cache_hint.f64 %0, [%1], %2;"
                   : "=d"(own[i])
                   : "l"(at), "l"(policy));
    });
  }
  __device__ void store(double *array, point_order order, uint64_t policy,
                        const values &own) const {
    each(array, order, [&](int i, double *at, bool is_inside) {
      if (is_inside) {
        asm volatile("st.relaxed.gpu.global.L2::cache_hint.f64 [%1], %0, %2;" ::"d"(own[i]),
                     "l"(at), "l"(policy));
      }
    });
  }

  template <typename Rule> static __device__ void assign(values &own, Rule value_at) {
#pragma unroll
    for (int i = 0; i < size; i++) {
      own[i] = value_at(i);
    }
  }

  /* A value's tag is its last bit (panel_step.cuh). */
  static __device__ void set_tags(values &own, int tag) {
    assign(own, [&](int i) {
      return __hiloint2double(__double2hiint(own[i]), (__double2loint(own[i]) & ~1) | tag);
    });
  }
  __device__ bool has_tags(const values &own, int tag) const {
    int wrong = 0;
#pragma unroll
    for (int i = 0; i < size; i++) {
      wrong |= IsPlane || line(i / KM_FOLD) < shape.lines ? __double2loint(own[i]) ^ tag : 0;
    }
    return (wrong & 1) == 0;
  }

  /* Folding is its own inverse, but for a factor that the matrices hold. */
  static __device__ void fold(values &own) {
#pragma unroll
    for (int bit = 1; bit < (IsPlane ? size : KM_FOLD); bit *= 2) {
#pragma unroll
      for (int i = 0; i < size; i++) {
        if ((i & bit) == 0) {
          const double other = own[i + bit];
          own[i + bit] = own[i] - other;
          own[i] += other;
        }
      }
    }
  }

  __device__ int folded(int copy, int i) const {
    const int step = IsPlane ? (int)sizeof(double) : shape.second.step;
    return shared_origin() + copy * shape.bytes +
           (i % KM_FOLD * shape.first.sets + row) * shape.first.step +
           (i / KM_FOLD * shape.second.sets + column) * step;
  }

  /* These fold the values into one of the panels in shared memory, and unfold them from there. */
  __device__ void put(int copy, values &own) const {
    fold(own);
#pragma unroll
    for (int i = 0; i < size; i++) {
      write_shared(folded(copy, i), own[i]);
    }
  }
  __device__ void take(int copy, values &own) const {
#pragma unroll
    for (int i = 0; i < size; i++) {
      own[i] = read_shared(folded(copy, i));
    }
    fold(own);
  }
};

#endif

#endif
