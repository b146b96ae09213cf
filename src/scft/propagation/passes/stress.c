/* The programs for the stress sums <q n_a n_b q'> of density.h. Along an orthogonal axis, one
 * matrix pass applies n^2 to q. For slanted axes, both q and q' are Fourier transformed. */
#include "scft/propagation/passes/method.h"

/* Writes the stress programs: one set for all waves, and for KM_STRESS_PSCF another for the edge
 * waves (km_stress_form). The second set begins with `filter`, which removes all other waves. */
typedef struct writer {
  km_space *space;
  const km_builder *builder;
  const km_method *method;
  int last_axis, edge_index;
  km_stress_form form;
  km_pass_list filter;
  km_point_layout filtered; /* The filter leaves its outputs here. */
  km_axes filtered_axes;
} writer;

static void add_program(const writer *w, const km_pass_list *passes, km_stress_sum sum) {
  km_space *space = w->space;
  km_pass_list list = w->filter;
  km_pass_list_extend(&list, passes);
  const double nanoseconds = list.count * w->method->cpu_nanoseconds / w->builder->dimension;
  km_program program = km_program_for(space->orbits.count, &list, 1, nanoseconds);
  sum.total += w->form == KM_STRESS_PSCF ? KM_TOTAL_EDGE : 0;
  sum.offset = km_program_append(&program, &list, 1, 0, KM_FINISH_STORE);
  sum.workspace_size = km_workspace_size(&program);
  const int slices = sum.images != NULL ? 2 : 1;
  space->stress[space->stress_count++] = (km_stress_program){program, sum, slices, w->form};
  space->stress_scratch = km_max(space->stress_scratch, slices * sum.workspace_size);
}

static void add_plane_program(const writer *w, const km_transform *transform) {
  const km_orbits *orbits = &w->space->orbits;
  km_stress_sum sum = {.count = transform->wave_count,
                       .images = w->space->tables.images,
                       .normalisation =
                           1 / ((double)transform->plane_points * (double)orbits->points)};
  if (km_axes_has(w->method->planes.axes, w->last_axis) && w->edge_index > 0) {
    sum.edge_axis = w->last_axis;
    sum.edge_size = orbits->size[w->last_axis];
    sum.edge_index = w->edge_index;
  }
  add_program(w, &transform->forward, sum);
}

static km_status build_pass(const writer *w, int axis, bool edge_only, int power, km_lines *lines,
                            km_pass *pass) {
  const km_builder *builder = w->builder;
  KM_TRY(km_lines_build(builder->temporary, builder->orbits, 1U << axis, w->filtered_axes, lines));
  return km_square_pass(builder, lines, &w->filtered, edge_only ? w->edge_index : -1, power, pass);
}

/* Adds the stress program for one axis. Each output is weighted by its share of the mesh. */
static km_status add_axis_program(writer w, int axis) {
  const km_builder *builder = w.builder;
  const bool edge_only = w.form == KM_STRESS_PSCF && axis == w.last_axis;
  if (edge_only) { /* Along the filter's axis, one matrix both filters and applies n^2. */
    w = (writer){w.space, builder, w.method, w.last_axis, w.edge_index, .form = w.form};
  }
  km_lines lines;
  km_pass_list list = {.count = 1};
  km_pass *pass = &list.passes[0];
  KM_TRY(build_pass(&w, axis, edge_only, 2, &lines, pass));
  km_stress_sum sum = {.count = pass->lines * pass->pitch, .total = axis};
  int32_t *orbits = NULL;
  double *weights = NULL;
  KM_HOST_ARRAY(builder->temporary, orbits, sum.count);
  KM_HOST_ARRAY(builder->temporary, weights, sum.count);
  for (int64_t line = 0; line < pass->lines; line++) {
    for (int64_t row = 0; row < pass->outputs; row++) {
      const km_mesh_point point = km_bundle_point(km_bundle_of_lines(&lines), line, row);
      orbits[line * pass->pitch + row] = (int32_t)km_orbit_at(builder->orbits, point);
    }
    for (int32_t at = 0; at < builder->orbits->size[axis]; at++) {
      weights[line * pass->pitch + lines.row_of[at]] +=
          (double)lines.copies[line] / (double)builder->orbits->points;
    }
  }
  KM_UPLOADED_ARRAY(builder->kept, sum.orbits, orbits, sum.count);
  KM_ALLOCATE(sum.weights, km_upload_reals(builder, weights, sum.count));
  add_program(&w, &list, sum);
  return KM_OK;
}

/* Axes that the group maps onto each other have equal sums, so only one of them gets a program. */
static km_status add_axis_programs(const writer *w) {
  int *measured = w->space->measured_axis[w->form == KM_STRESS_PSCF];
  for (int i = 0; i < w->method->line_count; i++) {
    const int axis = __builtin_ctz(w->method->lines[i].axes);
    for (int earlier = 0; earlier < i; earlier++) {
      const int other = __builtin_ctz(w->method->lines[earlier].axes);
      if (km_orbits_relate_axes(&w->space->orbits, w->filtered_axes, axis, other)) {
        measured[axis] = measured[other];
      }
    }
    KM_TRY(measured[axis] == axis ? add_axis_program(*w, axis) : KM_OK);
  }
  return KM_OK;
}

static km_status add_edge_programs(writer w) {
  const km_method *method = w.method;
  km_lines lines;
  KM_TRY(build_pass(&w, w.last_axis, true, 0, &lines, &w.filter.passes[0]));
  w.form = KM_STRESS_PSCF;
  w.filter.count = 1;
  w.filtered = km_layout_after(&lines, &w.filter.passes[0]);
  w.filtered_axes = lines.axes;
  if (method->has_planes && !km_axes_has(method->planes.axes, w.last_axis)) {
    km_transform *transform = &w.space->transforms[KM_EDGE_TRANSFORM];
    KM_TRY(km_transform_build(w.builder, &method->planes, &w.filtered, method->by_matrices,
                              transform));
    add_plane_program(&w, transform);
  }
  return add_axis_programs(&w);
}

km_status km_write_stress(km_space *space, const km_builder *builder, const km_method *method) {
  const int last_axis = builder->dimension - 1;
  const int edge_index = (space->orbits.size[last_axis] - 1) / 2;
  const writer w = {space, builder, method, last_axis, edge_index, .form = KM_STRESS_EXACT};
  for (int a = 0; a < 3; a++) {
    space->measured_axis[0][a] = a;
    space->measured_axis[1][a] = a;
  }
  if (method->has_planes) {
    add_plane_program(&w, &space->transforms[KM_STEP_TRANSFORM]);
  }
  KM_TRY(add_axis_programs(&w));
  const bool needs_edge = space->options.has_edge && method->line_count > 0 && edge_index > 0;
  return needs_edge ? add_edge_programs(w) : KM_OK;
}
