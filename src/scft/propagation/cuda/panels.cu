/* Chooses the shapes of the panels and the thread blocks for panel_kernel, and launches it. */
#define KM_REAL_IS_DOUBLE
typedef double2 km_real2;

#include "scft/propagation/cuda/panel_step.cuh"
#include "scft/propagation/cuda/panels.cuh"

enum {
  RESERVED_SHARED_BYTES = 1 << 10 /* The driver takes this much for each thread block. */
};

static panel_side side_along(const km_panel_axis &axis) {
  panel_side side = {};
  side.axis = axis;
  side.sets = km_fold_count(axis.size);
  side.length = KM_FOLD * side.sets;
  side.tiles = km_panel_tiles(axis.size);
  return side;
}

/* Lays a panel's sides out in shared memory. */
static panel_shape with_layout(panel_shape shape) {
  panel_side &fast = shape.is_turned ? shape.first : shape.second;
  panel_side &slow = shape.is_turned ? shape.second : shape.first;
  fast.step = sizeof(double);
  slow.step = km_panel_pitch(fast.length) * fast.step;
  shape.bytes = slow.length * slow.step;
  shape.row_cells = divisor::of(fast.sets);
  shape.cells = fast.sets * slow.sets;
  return shape;
}

static panel_shape plane_shape(const km_panels &panels) {
  panel_shape shape = {};
  shape.first = side_along(panels.axes[1]);
  shape.second = side_along(panels.axes[2]);
  shape.outer = panels.axes[0];
  shape.count = shape.outer.size;
  return with_layout(shape);
}

static panel_shape strip_shape(const km_panels &panels, int along, int lines) {
  const km_panel_axis &inner = panels.axes[along == 2 ? 1 : 2];
  panel_shape shape = {};
  shape.first = side_along(panels.axes[along]);
  shape.second.axis = inner;
  shape.second.sets = lines / STRIP_COLUMNS;
  shape.second.length = lines;
  shape.outer = panels.axes[along == 0 ? 1 : 0];
  shape.inner_lines = divisor::of(inner.size);
  shape.lines = inner.size * shape.outer.size;
  shape.is_turned = panels.axes[along].work_stride == 1;
  shape.count = (int)km_divide_up(shape.lines, lines);
  return with_layout(shape);
}

/* Finds places for the matrices after `bytes` of shared memory, and returns where they end. */
static int place_matrices(const km_program *program, panel_launch *plan, int bytes) {
  panel_shape *shapes = plan->shapes;
  panel_side *sides[] = {&shapes[NEAR].first, &shapes[FAR].first,
                         program->panels.has_planes ? &shapes[FAR].second : &shapes[MIDDLE].first};
  for (int a = 0; a < program->panels.dimension; a++) {
    panel_side *own = sides[a];
    const bool is_slanted = own->axis.transforms[0] != NULL;
    const int matrix_bytes = km_panel_matrix_reals(own->axis.size) * (int)sizeof(double);
    int like = 0;
    while (sides[like]->axis.transforms[0] != own->axis.transforms[0] ||
           sides[like]->axis.table != own->axis.table) {
      like++;
    }
    own->is_own = like == a;
    own->staged[0] = own->is_own ? bytes : sides[like]->staged[0];
    own->staged[1] = own->staged[0] + matrix_bytes;
    bytes += own->is_own ? (is_slanted ? 2 : program->fields) * matrix_bytes : 0;
  }
  return bytes;
}

/* The choices for one launch, and what follows from them. */
struct panel_plan {
  panel_launch launch;
  int threads, most_tiles, shared_bytes;
};

/* Gives the strips along an axis that a team gets through soonest. A strip takes as long as
 * `overhead` more lines would, and longer if a thread has several cells. */
static panel_shape best_strips(const km_panels &panels, int along, int fields,
                               const panel_plan &plan) {
  constexpr int overhead = 24, most_lines = 64;
  const auto time_of = [&](const panel_shape &shape) {
    const int64_t rounds = km_divide_up(fields * shape.count, plan.launch.team_size);
    return rounds * (shape.second.length * (shape.cells > plan.threads ? 1.3 : 1) + overhead);
  };
  panel_shape best = strip_shape(panels, along, PANEL_LINES);
  const int most_cells = best.first.tiles <= SMALL_MESH ? plan.threads : 2 * plan.threads;
  for (int lines = 2 * PANEL_LINES; lines <= most_lines; lines += PANEL_LINES) {
    const panel_shape shape = strip_shape(panels, along, lines);
    best = shape.cells <= most_cells && time_of(shape) < time_of(best) ? shape : best;
  }
  return best;
}

/* Plans for `resident` thread blocks on each multiprocessor, with 16 warps among them. */
static panel_plan plan_for(const km_gpu *gpu, const km_program *program, int ranges, int resident) {
  const km_panels &panels = program->panels;
  panel_plan plan = {{}, 2 * THREADS / resident, SMALL_MESH, 0};
  panel_shape *shapes = plan.launch.shapes;
  const int multiprocessors = km_cuda_share(gpu);
  plan.launch.team_size = max(1, resident * multiprocessors / ranges);
  shapes[NEAR] = best_strips(panels, 0, 1, plan);
  shapes[FAR] = panels.has_planes
                    ? plane_shape(panels)
                    : best_strips(panels, panels.dimension - 1, program->fields, plan);
  if (panels.dimension == 3 && !panels.has_planes) {
    shapes[MIDDLE] = best_strips(panels, 1, program->fields, plan);
  }
  const int64_t items =
      km_max(shapes[NEAR].count, program->fields * km_max(shapes[FAR].count, shapes[MIDDLE].count));
  if (items * ranges <= multiprocessors) {
    plan.launch.team_size = (int)items;
  }
  for (int place = 0; place < PANEL_PLACES; place++) {
    panel_shape &shape = shapes[place];
    shape.spare_blocks = plan.launch.team_size - shape.count % plan.launch.team_size;
    plan.shared_bytes = max(plan.shared_bytes, shape.bytes * (place == NEAR ? program->fields : 1));
    plan.most_tiles = max(plan.most_tiles, max(shape.first.tiles, shape.second.tiles));
  }
  if (plan.most_tiles <= SMALL_MESH && max(shapes[NEAR].cells, shapes[FAR].cells) <= THREADS) {
    plan.threads = THREADS; /* More warps would only wait. */
  }
  const int with_matrices = place_matrices(program, &plan.launch, plan.shared_bytes);
  if (plan.most_tiles <= MEDIUM_MESH && with_matrices <= gpu->shared_bytes) {
    plan.shared_bytes = with_matrices;
  } else {
    plan.most_tiles = LARGE_MESH;
  }
  return plan;
}

static const void *kernel_for(const km_panels &panels, int most_tiles) {
  if (!panels.has_planes) {
    return (const void *)(most_tiles <= MEDIUM_MESH ? panel_kernel<false, MEDIUM_MESH>
                                                    : panel_kernel<false, LARGE_MESH>);
  }
  return (const void *)(most_tiles <= SMALL_MESH    ? panel_kernel<true, SMALL_MESH>
                        : most_tiles <= MEDIUM_MESH ? panel_kernel<true, MEDIUM_MESH>
                                                    : panel_kernel<true, LARGE_MESH>);
}

/* Two blocks on a multiprocessor hide each other's waits. But while there are enough
 * multiprocessors, each of the far panels, which take longest, should have its own. */
static km_status launch_ranges(km_context *context, const km_program *program, const km_run *run,
                               int first, int ranges, bool is_crowded) {
  const km_gpu *gpu = &context->gpu;
  const km_cuda_stream stream(context);
  panel_plan plan = plan_for(gpu, program, ranges, 2);
  const bool has_many = plan.launch.shapes[FAR].count * ranges > km_cuda_share(gpu) &&
                        plan.launch.shapes[FAR].cells <= 2 * THREADS;
  if (!has_many || 2 * plan.shared_bytes + RESERVED_SHARED_BYTES > gpu->shared_bytes) {
    plan = plan_for(gpu, program, ranges, 1);
  }
  plan.launch.first_range = first;
  plan.launch.is_crowded = is_crowded;
  const void *kernel = kernel_for(program->panels, plan.most_tiles);
  void *arguments[] = {(void *)program, (void *)run, &plan.launch};
  KM_TRY(KM_CUDA(context, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                               gpu->shared_bytes)));
  return KM_CUDA(context,
                 cudaLaunchCooperativeKernel(kernel, ranges * plan.launch.team_size, plan.threads,
                                             arguments, plan.shared_bytes, stream));
}

/* A launch takes as many ranges as can keep field 0 in L2. Data that every multiprocessor reads can
 * fill only about half of that cache, which is in two parts. */
km_status km_cuda_run_panels(km_context *context, const km_program *program, const km_run *run) {
  int cache_bytes = 0;
  KM_TRY(KM_CUDA(
      context, cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, context->gpu.ordinal)));
  const int64_t field_bytes = program->orbits * (int64_t)sizeof(double);
  const int64_t most_teams = km_min(km_cuda_share(&context->gpu), KM_COUNTERS / COUNTER_SPACING);
  const int64_t most = km_max(1, km_min(most_teams, cache_bytes / 2 / field_bytes));
  const int at_once = (int)km_divide_up(run->range_count, km_divide_up(run->range_count, most));
  const bool is_crowded = at_once * (program->fields + 1) * field_bytes > cache_bytes / 2;
  for (int first = 0; first < run->range_count; first += at_once) {
    KM_TRY(launch_ranges(context, program, run, first, min(at_once, run->range_count - first),
                         is_crowded));
  }
  return KM_OK;
}
