/* The program for a step of the exact integrator (chebyshev.h): passes that each give one part of
 * the Laplacian, and then the recurrence.
 *
 * With orthogonal axes |k|^2 is the sum of g_aa n_a^2, so each part is one matrix along the mesh's
 * lines. Lines that the group turns into each other share a pass, and a cubic group needs only one.
 * In a hexagonal plane
 *
 *   |k|^2 = (g_00 / 2) [n_0^2 + n_1^2 + (n_0 + n_1)^2],
 *
 * and a threefold axis turns those three directions into each other. Each index is then taken
 * between -N / 2 and N / 2, which understates |k|^2 in the outermost quarter of the Brillouin zone.
 * That is a part of the mesh's error. Other slanted axes are Fourier transformed. */
#include "scft/propagation/passes/method.h"

/* The second derivative along one direction. It is read from the pass along `axis`, at the point to
 * which `move` takes the orbit's own. */
typedef struct direction {
  int axis;
  const km_move *move;
} direction;

typedef struct plan {
  km_method method; /* Its lines have a count of 0 along an axis that needs no pass. */
  bool has_three_directions;
  int count;
  direction directions[KM_LAPLACIAN_PARTS];
} plan;

/* Finds the first axis into which some operation turns this step on the mesh, or else gives -1. */
static direction find_direction(const km_orbits *orbits, km_axes allowed, const int32_t step[3]) {
  for (int axis = 0; axis < 3; axis++) {
    for (int m = 0; km_axes_has(allowed, axis) && m < orbits->move_count; m++) {
      bool is_along = true;
      for (int a = 0; a < 3; a++) {
        const int32_t *row = orbits->moves[m].rotation[a];
        const int32_t image = row[0] * step[0] + row[1] * step[1] + row[2] * step[2];
        is_along &= image * image == (a == axis);
      }
      if (is_along) {
        return (direction){axis, &orbits->moves[m]};
      }
    }
  }
  return (direction){.axis = -1};
}

static const int32_t steps[4][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 0}};

static bool has_threefold_axis(const km_space *space) {
  const km_lattice lattice = space->options.cell.lattice;
  return (lattice == KM_LATTICE_HEXAGONAL || lattice == KM_LATTICE_HEXAGONAL_2D) &&
         find_direction(&space->orbits, 1, steps[3]).axis == 0 &&
         find_direction(&space->orbits, 1, steps[1]).axis == 0;
}

/* Lays out the method that transforms these axes, and takes matrices along the others. */
static km_status lay_out(const km_builder *builder, km_axes transformed, bool by_matrices,
                         plan *own) {
  km_method *method = &own->method;
  method->has_planes = transformed != 0;
  method->by_matrices = by_matrices;
  method->is_quartered = transformed == 0 && km_can_quarter(builder);
  if (method->has_planes) {
    KM_TRY(km_lines_build(builder->temporary, builder->orbits, transformed, 0, &method->planes));
  }
  for (int a = 0; a < builder->dimension; a++) {
    if (!km_axes_has(transformed, a)) {
      const direction along = find_direction(builder->orbits, ~transformed, steps[a]);
      km_lines *lines = &method->lines[method->line_count++];
      own->directions[own->count++] = along;
      lines->axes = 1U << a;
      KM_TRY(along.axis == a
                 ? km_lines_build(builder->temporary, builder->orbits, 1U << a, 0, lines)
                 : KM_OK);
    }
  }
  if (own->has_three_directions) {
    own->directions[own->count++] = find_direction(builder->orbits, 1, steps[3]);
  }
  return KM_OK;
}

static double cost_of(const plan *own, const km_orbits *orbits, const km_pass_costs *costs) {
  const int gathers = own->method.is_quartered ? 1 : own->count + own->method.has_planes + 1;
  return km_method_cost(&own->method, costs) / (own->method.is_quartered ? 2 : 1) + costs->pass +
         gathers * (double)orbits->count * costs->gathered;
}

static km_status choose(const km_space *space, const km_builder *builder, plan *best) {
  km_method_choice choices[KM_METHOD_CHOICES];
  int count = 0;
  KM_TRY(km_method_list(space, builder, choices, &count));
  double least = INFINITY;
  for (int i = 0; i < count; i++) {
    /* Three directions are a discretisation of their own, so no cost may decide against them. */
    plan own = {.has_three_directions = choices[i].by_matrices && has_threefold_axis(space)};
    KM_TRY(lay_out(builder, own.has_three_directions ? 0 : choices[i].transformed,
                   choices[i].by_matrices, &own));
    const double cost =
        own.has_three_directions ? 0 : cost_of(&own, builder->orbits, &builder->costs->nanoseconds);
    if (cost < least) {
      least = cost;
      *best = own;
    }
  }
  const km_pass_costs costs = km_cpu_costs(builder);
  best->method.cpu_nanoseconds = cost_of(best, builder->orbits, &costs);
  return KM_OK;
}

/* Says where the passes leave one part of the Laplacian. */
typedef struct output {
  km_point_layout layout;
  int64_t offset;
} output;

static void find_places(const km_builder *builder, const output *from, const km_move *move,
                        int32_t *places) {
  const km_orbits *orbits = builder->orbits;
  for (int64_t orbit = 0; orbit < orbits->count; orbit++) {
    km_mesh_point point;
    km_unravel(orbits->size, orbits->first == NULL ? (int32_t)orbit : orbits->first[orbit],
               point.at);
    point = km_move_point(orbits, move, point);
    places[orbit] = (int32_t)(from->offset + km_layout_position(builder, &from->layout, point));
  }
}

/* Appends a stage that reads the present vector, and gives it a part of the workspace to write. */
static int64_t append_stage(km_program *step, const km_pass *pass, int64_t size) {
  const int64_t target = step->field_stride;
  step->stages[step->stage_count] =
      (km_stage){.pass = *pass,
                 .fields = 1,
                 .target = target,
                 .is_independent = pass->kind != KM_PASS_RECURRENCE && step->stage_count > 0};
  step->stage_count++;
  step->field_stride += km_round_up(size, KM_ARRAY_ALIGNMENT);
  return target;
}

static km_status write_passes(km_space *space, const km_builder *builder, const km_method *method,
                              output *planes, output axes[3]) {
  km_program *step = &space->step;
  km_pass_list list = {0};
  KM_TRY(method->has_planes ? km_list_transform(space, builder, method, &list) : KM_OK);
  /* The recurrence gathers from the planes itself, so no pass need take them back to the orbits. */
  list.count -= list.count > 0 && list.passes[list.count - 1].kind == KM_PASS_PICK;
  *step = km_program_for(space->orbits.count, &list, 1, method->cpu_nanoseconds);
  planes->offset = km_program_append(step, &list, 1, 0, KM_FINISH_STORE);
  planes->layout = space->transforms[KM_STEP_TRANSFORM].layout;
  for (const km_lines *lines = method->lines; lines < method->lines + method->line_count; lines++) {
    km_pass pass;
    if (method->is_quartered) {
      KM_TRY(km_square_pass(builder, lines, NULL, -1, 2, &pass));
      axes[__builtin_ctz(lines->axes)] =
          (output){.offset = append_stage(step, &pass, step->orbits)};
    } else if (lines->count > 0) {
      KM_TRY(km_square_pass(builder, lines, &(km_point_layout){0}, -1, 2, &pass));
      axes[__builtin_ctz(lines->axes)] = (output){
          km_layout_after(lines, &pass), append_stage(step, &pass, pass.lines * pass.pitch)};
    }
  }
  return KM_OK;
}

km_status km_write_laplacian(km_space *space, const km_builder *builder, km_method *method) {
  plan own = {0};
  output planes = {0};
  output axes[3] = {0};
  KM_TRY(choose(space, builder, &own));
  *method = own.method;
  KM_TRY(write_passes(space, builder, method, &planes, axes));
  space->tables.is_laplacian = true;
  space->has_three_directions = own.has_three_directions;

  km_laplacian *laplacian = &space->step.laplacian;
  laplacian->count = own.count + method->has_planes;
  laplacian->has_planes = method->has_planes;
  laplacian->pitch = km_round_up(space->orbits.count, KM_ARRAY_ALIGNMENT);
  int32_t *places = NULL;
  KM_HOST_ARRAY(builder->temporary, places, laplacian->count * laplacian->pitch);
  for (int part = 0; part < laplacian->count; part++) {
    const direction along =
        part < own.count ? own.directions[part] : (direction){-1, space->orbits.moves};
    space->laplacian_axes[part] = along.axis;
    find_places(builder, along.axis < 0 ? &planes : &axes[along.axis], along.move,
                places + part * laplacian->pitch);
  }
  KM_UPLOADED_ARRAY(builder->kept, laplacian->places, places, laplacian->count * laplacian->pitch);
  const km_pass recurrence = {.kind = KM_PASS_RECURRENCE, .outputs = space->orbits.count};
  laplacian->ring = append_stage(&space->step, &recurrence, KM_RING * laplacian->pitch);
  return space->costs.arrange_series == NULL
             ? KM_OK
             : space->costs.arrange_series(builder->kept, &space->step);
}
