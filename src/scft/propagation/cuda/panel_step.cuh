/* The kernel that takes contour steps in panels (../panels.h).
 *
 * A team of thread blocks takes each range through its phases. It needs no barrier between them.
 * A point of a field is read by one thread in each phase, and that thread writes it next. So the
 * last bit of each value is a tag that says which phase wrote it, and a reader repeats its load
 * until it sees the right tag. That changes a value no more than rounding does. */
#ifndef KM_SCFT_PROPAGATION_CUDA_PANEL_STEP_CUH
#define KM_SCFT_PROPAGATION_CUDA_PANEL_STEP_CUH

#include "scft/propagation/cuda/panel_diffusion.cuh"
#include "scft/propagation/cuda/team.cuh"

/* A diffusion goes from the near panels to the far ones, with tag 0, and the next one comes back
 * with tag 1. Where planes do not fit, both pass through strips in the middle. */
typedef enum panel_place {
  NEAR,
  MIDDLE,
  FAR,
  PANEL_PLACES
} panel_place;

struct panel_launch {
  panel_shape shapes[PANEL_PLACES];
  int first_range, team_size;
  bool is_crowded; /* L2 has no room for all arrays, so it should keep field 0, the most used. */
};

#if __CUDA_ARCH__ >= 800

struct cache_policies {
  uint64_t kept, streamed, others;

  __device__ explicit cache_policies(bool is_crowded) {
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(kept));
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(streamed));
    others = is_crowded ? streamed : kept;
  }
  __device__ uint64_t of_field(int field) const {
    return field == 0 ? kept : others;
  }
};

/* What all phases of one range share. A step of two fields is RQM4, and one of one field is that of
 * beads. */
struct panel_range {
  km_workspace workspace;
  block_team team;
  cache_policies policies;
  double *permuted_boltzmann; /* NULL unless km_panels.is_permuted */
};

/* A thread block's share of a phase. Each panel of each of `fields` fields is an item. */
template <panel_place Place, bool IsPlane, int MostTiles> struct panel_phase {
  typedef cell<IsPlane> points;
  typedef typename points::values values;
  /* A thread fetches its first cell of a loop ahead of the products before it, if registers allow.
   */
  static constexpr bool fetches_ahead = !IsPlane || MostTiles != LARGE_MESH;
  const panel_range &range;
  const panel_shape &shape;
  int fields, tag;
  bool ends, begins; /* whether a diffusion comes before the pointwise operation, and one after */

  /* What the pointwise operation reads from global memory, besides field 0. */
  struct factors {
    values e, whole;
  };

  __device__ bool is_rqm4() const {
    return range.workspace.fields == 2;
  }
  __device__ bool starts() const {
    return Place == NEAR && !ends;
  }
  __device__ bool extrapolates() const {
    return Place == NEAR && ends && is_rqm4();
  }
  __device__ double *array(int field) const {
    return km_field_array(&range.workspace, field, 0);
  }

  /* Calls visit(cell, whether it has been fetched). A thread has the same cells in every loop, so
   * one item can follow another with no barrier. */
  template <typename Visit> __device__ void each_cell(int panel, Visit visit) const {
#pragma unroll 1
    for (int i = thread_index(); i < shape.cells; i += blockDim.x) {
      visit(points(shape, panel, i), MostTiles == SMALL_MESH || (fetches_ahead && i < blockDim.x));
      if (MostTiles == SMALL_MESH) {
        break;
      }
    }
  }

  __device__ void fetch_field(const points &own, int field, values &q) const {
    own.load(starts() ? range.workspace.start : array(field), starts() ? in_slice : in_work,
             range.policies.of_field(field), q);
  }

  /* Fetches a field again until the last phase has written it. */
  __device__ void await_field(const points &own, int field, bool is_fetched, values &q) const {
    while (!is_fetched || (Place != MIDDLE && !starts() && !own.has_tags(q, Place == NEAR))) {
      fetch_field(own, field, q);
      is_fetched = true;
    }
  }

  __device__ void fetch_factors(const points &own, factors &given) const {
    const double *e = range.workspace.boltzmann;
    if (e == NULL) {
      points::assign(given.e, [](int) { return 1.0; });
    } else {
      own.load(!starts() && range.permuted_boltzmann != NULL ? range.permuted_boltzmann : e,
               starts() ? in_slice : in_work, range.policies.others, given.e);
    }
    if (extrapolates()) {
      fetch_field(own, 1, given.whole);
    }
  }

  /* Applies the pointwise operation of integrator.h to a cell, and folds the result for the next
   * diffusion. Field 1 gets its last factor E^2 only here. */
  __device__ void finish(const points &own, factors &given) const {
    const km_workspace &workspace = range.workspace;
    const bool weighs = Place == FAR && is_rqm4();
    values q;
    own.take(0, q);
    if (extrapolates()) {
      await_field(own, 1, true, given.whole);
      points::assign(q, [&](int i) {
        return given.e[i] * km_extrapolate(&workspace, q[i], given.e[i] * given.whole[i]);
      });
    } else if (starts()) { /* The slice was folded twice, with no matrix in between. */
      points::assign(q, [&](int i) { return q[i] / KM_FOLD; });
    } else if (weighs) {
      points::assign(q, [&](int i) { return q[i] * given.e[i]; });
    }
    if (starts() && range.permuted_boltzmann != NULL) {
      own.store(range.permuted_boltzmann, in_work, range.policies.others, given.e);
    } else if (!starts() && !weighs && workspace.slice != NULL) {
      own.store(workspace.slice, in_slice, range.policies.streamed, q);
    }
    points::assign(q, [&](int i) { return q[i] * given.e[i]; });
    if (Place == NEAR && is_rqm4()) {
      values whole;
      points::assign(whole, [&](int i) { return q[i] * given.e[i]; });
      own.put(1, whole);
    }
    own.put(0, q);
  }

  __device__ void load(int panel, int field, values &first) const {
    each_cell(panel, [&](const points &own, bool is_fetched) {
      await_field(own, field, is_fetched, first);
      own.put(0, first);
    });
  }

  __device__ void store(int panel, int field, int copies) const {
    each_cell(panel, [&](const points &own, bool) {
      for (int copy = 0; copy < copies; copy++) {
        values q;
        own.take(copy, q);
        own.set_tags(q, tag);
        own.store(array(field + copy), in_work, range.policies.of_field(field + copy), q);
      }
    });
  }

  __device__ void fetch_first_factors(int panel, factors &given) const {
    if (fetches_ahead && threadIdx.x < shape.cells) {
      fetch_factors(points(shape, panel, thread_index()), given);
    }
  }

  /* Loads a panel of field 0, ends its diffusion, and applies the pointwise operation. A thread
   * waits for all of its loads together, which pays only on a small mesh, where they are quick. */
  __device__ __forceinline__ void turn(int panel, values &first) const {
    factors given = {};
    if (MostTiles == SMALL_MESH) {
      fetch_first_factors(panel, given);
      load(panel, 0, first);
    } else {
      load(panel, 0, first);
      fetch_first_factors(panel, given);
    }
    if (!starts()) {
      diffuse_panel<IsPlane, MostTiles>(range.workspace, shape, 0, false);
    }
    each_cell(panel, [&](const points &own, bool is_fetched) {
      if (!is_fetched) {
        fetch_factors(own, given);
      }
      finish(own, given);
    });
  }

  __device__ void fetch_first_cell(int item, values &first) const {
    const int field = item >= shape.count;
    points::assign(first, [](int) { return 0.0; }); /* so that the old values need no registers */
    if (fetches_ahead && item < fields * shape.count && threadIdx.x < shape.cells) {
      fetch_field(points(shape, item - field * shape.count, thread_index()), field, first);
    }
  }

  /* The blocks take the items of field 0 in turn. Those of field 1 are half the work, so each block
   * that the last round left spare takes two of them, before all take the rest in turn. */
  __device__ int item_after(int item) const {
    const block_team &team = range.team;
    const int next = item + team.size;
    if (Place == NEAR || next < shape.count || item >= shape.count + 2 * shape.spare_blocks) {
      return next;
    }
    const int spare_rank = team.rank - (team.size - shape.spare_blocks);
    if (spare_rank >= 0 && item < shape.count + shape.spare_blocks) {
      return shape.count + spare_rank + (item < shape.count ? 0 : shape.spare_blocks);
    }
    return shape.count + 2 * shape.spare_blocks + team.rank;
  }

  __device__ __forceinline__ void run() const {
    values first;
    int item = range.team.rank;
    fetch_first_cell(item, first);
#pragma unroll 1
    while (item < fields * shape.count) {
      const int field = item >= shape.count;
      const int panel = item - field * shape.count;
      const bool has_two = Place == NEAR && is_rqm4();
      if (Place != MIDDLE && field == 0) {
        turn(panel, first);
      } else {
        load(panel, field, first);
      }
      item = item_after(item);
      fetch_first_cell(item, first);
      if (begins) {
        diffuse_panel<IsPlane, MostTiles>(range.workspace, shape, field, has_two);
        store(panel, field, has_two ? 2 : 1);
      }
    }
  }
};

/* Starts to copy the matrices of one side to shared memory. */
static __device__ inline void stage_matrices(const km_workspace &workspace,
                                             const panel_side &side) {
  const int count = side.axis.transforms[0] != NULL ? 2 : workspace.fields;
#pragma unroll 1
  for (int which = 0; which < count && side.is_own; which++) {
    const double2 *matrix = (const double2 *)axis_matrix(workspace, side.axis, which);
#pragma unroll 1
    for (int i = threadIdx.x; i < KM_FOLD * side.tiles * side.tiles * TILE_PAIRS; i += blockDim.x) {
      const int address = shared_origin() + side.staged[which] + i * (int)sizeof(double2);
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(matrix + i)
                   : "memory");
    }
  }
}

static __device__ inline panel_range open_range(const km_program &program, const km_run &run,
                                                const panel_launch &plan) {
  const int index = blockIdx.x / plan.team_size;
  const int rank = blockIdx.x - index * plan.team_size;
  const km_workspace workspace = km_workspace_open(&program, &run, plan.first_range + index);
  return {workspace,
          {plan.team_size, rank, run.counters + index * COUNTER_SPACING, 0},
          cache_policies(plan.is_crowded),
          program.panels.is_permuted ? km_field_array(&workspace, 0, program.field_stride / 2)
                                     : NULL};
}

#endif

template <bool HasPlanes, int MostTiles>
static __global__ void __launch_bounds__(2 * THREADS, 1)
    panel_kernel(const __grid_constant__ km_program program, const __grid_constant__ km_run run,
                 const __grid_constant__ panel_launch plan) {
#if __CUDA_ARCH__ >= 800
  const panel_shape *shapes = plan.shapes;
  panel_range range = open_range(program, run, plan);
  if (MostTiles != LARGE_MESH) {
    stage_matrices(range.workspace, shapes[NEAR].first);
    stage_matrices(range.workspace, shapes[FAR].first);
    stage_matrices(range.workspace, HasPlanes ? shapes[FAR].second : shapes[MIDDLE].first);
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
  }
  const int fields = program.fields;
  const bool has_middle = !HasPlanes && program.panels.dimension == 3;
  for (int done = 0;; done++) {
    const bool begins = done < run.steps * fields;
    if (done % 2 == 0) {
      panel_phase<NEAR, false, MostTiles>{range, shapes[NEAR], 1, 0, done > 0, begins}.run();
    } else {
      panel_phase<FAR, HasPlanes, MostTiles>{range, shapes[FAR], fields, 1, true, begins}.run();
    }
    if (!begins) {
      break;
    }
    km_begin_step(&range.workspace, fields == 2 ? done / 2 : done);
    /* Tags mean nothing until the first phase is over, and cannot tell three places apart. */
    if (done == 0 || has_middle) {
      arrive(range.team);
      await(range.team);
    } else {
      __syncthreads();
    }
    if (has_middle) {
      const int passing = done % 2 == 0 ? fields : 1;
      panel_phase<MIDDLE, false, MostTiles>{range, shapes[MIDDLE], passing, done % 2, true, true}
          .run();
      arrive(range.team);
      await(range.team);
    }
  }
  leave(range.team);
#else
  __trap(); /* An older architecture has no room for panels in its costs. */
#endif
}

#endif
