/* The programs for a contour step and for the Fourier transform of a field. */
#include <string.h>

#include "scft/propagation/passes/method.h"

void km_pass_list_extend(km_pass_list *list, const km_pass_list *more) {
  memcpy(list->passes + list->count, more->passes, (size_t)more->count * sizeof(km_pass));
  list->count += more->count;
}

km_program km_program_for(int64_t orbits, const km_pass_list *list, int fields,
                          double nanoseconds) {
  int64_t largest = 0;
  for (int i = 0; i < list->count; i++) {
    largest = km_max(largest, list->passes[i].lines * list->passes[i].pitch);
  }
  return (km_program){.orbits = orbits,
                      .fields = fields,
                      .field_stride = km_round_up(orbits, KM_ARRAY_ALIGNMENT) +
                                      2 * km_round_up(largest, KM_ARRAY_ALIGNMENT),
                      .loads = true,
                      .nanoseconds = nanoseconds};
}

int64_t km_program_append(km_program *program, const km_pass_list *list, int fields, int64_t source,
                          km_finish finish) {
  const int64_t first = km_round_up(program->orbits, KM_ARRAY_ALIGNMENT);
  const int64_t second = (first + program->field_stride) / 2;
  for (int i = 0; i < list->count; i++) {
    const km_pass_kind kind = list->passes[i].kind;
    const bool is_in_place = kind == KM_PASS_QUARTERED || kind == KM_PASS_FORWARD_COLUMNS ||
                             kind == KM_PASS_BACKWARD_COLUMNS;
    const int64_t target = is_in_place ? source : source == first ? second : first;
    program->stages[program->stage_count++] =
        (km_stage){.pass = list->passes[i],
                   .fields = fields,
                   .finish = i == list->count - 1 ? finish : KM_FINISH_STORE,
                   .source = source,
                   .target = target};
    program->has_fft |= list->passes[i].fft != NULL;
    source = target;
  }
  return source;
}

/* Reserves room in the diffusion table for the matrix along method->lines[index], and stores its
 * offset in offsets[index]. Axes with equal matrices share one, which spares the cache. */
static km_status place_circulant(km_space *space, const km_builder *builder,
                                 const km_method *method, int index, km_split split,
                                 int64_t offsets[3]) {
  const km_lines *lines = &method->lines[index];
  km_circulant circulant = km_circulant_along(lines);
  const int size = circulant.size;
  const km_pass_costs *costs = &builder->costs->nanoseconds;
  const km_lattice lattice = space->options.cell.lattice;
  for (int earlier = 0; earlier < index; earlier++) {
    const km_lines *other = &method->lines[earlier];
    const int axis = __builtin_ctz(other->axes);
    if (space->orbits.size[axis] == size &&
        km_lattice_edge_parameter(lattice, axis) ==
            km_lattice_edge_parameter(lattice, circulant.axis) &&
        km_count_blocks(other, costs) == km_count_blocks(lines, costs) &&
        memcmp(other->row_of, lines->row_of, (size_t)size * sizeof(int32_t)) == 0) {
      offsets[index] = offsets[earlier];
      return KM_OK;
    }
  }
  double cosines[KM_MAX_MATRIX_SIZE] = {0};
  for (int j = 0; j < size; j++) {
    cosines[j] = cos(2 * KM_PI * sqrt(km_axis_square(size, j)) / size);
  }
  KM_UPLOADED_ARRAY(builder->kept, circulant.cosines, cosines, size);
  KM_UPLOADED_ARRAY(builder->kept, circulant.row_members, lines->row_members,
                    (int64_t)lines->rows * lines->row_width);
  km_table_layout *tables = &space->tables;
  circulant.split = split;
  circulant.has_panels = method->has_panels;
  circulant.offset = offsets[index] = tables->size;
  tables->circulants[tables->circulant_count++] = circulant;
  tables->size += method->has_panels
                      ? km_panel_matrix_reals(size)
                      : km_round_up(lines->rows, KM_TILE) * km_round_up(lines->rows, KM_ROW_TILE);
  return KM_OK;
}

km_status km_list_transform(km_space *space, const km_builder *builder, const km_method *method,
                            km_pass_list *list) {
  km_transform *transform = &space->transforms[KM_STEP_TRANSFORM];
  KM_TRY(km_transform_build(builder, &method->planes, &(km_point_layout){0}, method->by_matrices,
                            transform));
  KM_UPLOADED_ARRAY(builder->kept, space->waves, transform->waves, transform->wave_count);
  KM_DEVICE_ARRAY(builder->kept, space->tables.images, transform->wave_count);
  space->tables.size = km_round_up(transform->wave_count, KM_ARRAY_ALIGNMENT);
  space->tables.wave_count = transform->wave_count;
  space->tables.normalisation = 1 / (double)transform->plane_points;
  *list = transform->forward;
  list->passes[list->count - 1].multiplier = 0;
  km_pass_list_extend(list, &transform->backward);
  return KM_OK;
}

/* Lists the passes of one diffusion, from orbits to orbits. */
static km_status list_diffusion(km_space *space, const km_builder *builder, const km_method *method,
                                km_pass_list *list) {
  KM_TRY(method->has_planes ? km_list_transform(space, builder, method, list) : KM_OK);
  km_point_layout layout = space->transforms[KM_STEP_TRANSFORM].layout;
  int64_t offsets[3] = {0};
  for (int i = 0; i < method->line_count; i++) {
    const km_lines *lines = &method->lines[i];
    km_pass *pass = &list->passes[list->count++];
    km_split split;
    KM_TRY(km_split_along(builder, lines, &split));
    KM_TRY(place_circulant(space, builder, method, i, split, offsets));
    if (method->is_quartered) {
      *pass = km_quartered_pass(lines);
      pass->table = offsets[i];
      continue;
    }
    *pass = km_matrix_pass(lines->count, lines->rows, lines->rows);
    pass->table = offsets[i];
    pass->split = split;
    KM_TRY(km_pass_gather_from(builder, pass, km_bundle_of_lines(lines), &layout));
    if (i == method->line_count - 1) {
      KM_TRY(km_pass_scatter_to_orbits(builder, pass, km_bundle_of_lines(lines)));
    }
    layout = km_layout_after(lines, pass);
  }
  return KM_OK;
}

/* Panels work in place. A slanted plane reads the multipliers of the transform's first plane. */
static km_status write_panel_step(km_space *space, const km_builder *builder,
                                  const km_method *method) {
  km_pass_list unused = {0};
  KM_TRY(method->has_planes ? km_list_transform(space, builder, method, &unused) : KM_OK);
  int64_t offsets[3] = {0};
  int64_t by_axis[3] = {0};
  for (int i = 0; i < method->line_count; i++) {
    KM_TRY(place_circulant(space, builder, method, i, (km_split){0}, offsets));
    by_axis[__builtin_ctz(method->lines[i].axes)] = offsets[i];
  }
  const km_integrator *integrator = space->options.integrator;
  const int fields = integrator->diffusions[0].fields;
  km_program *step = &space->step;
  *step = km_program_for(space->orbits.count, &(km_pass_list){0}, fields,
                         (2 * fields - 1) * method->cpu_nanoseconds);
  step->extrapolation = integrator->extrapolation;
  KM_TRY(km_panels_lay_out(builder, method->planes.axes, by_axis, &step->panels));
  step->field_stride *= step->panels.is_permuted ? 2 : 1;
  return KM_OK;
}

/* A contour step repeats the passes of one diffusion as often as the integrator asks. */
km_status km_write_step(km_space *space, const km_builder *builder, const km_method *method) {
  if (method->has_panels) {
    return write_panel_step(space, builder, method);
  }
  km_pass_list passes = {0};
  KM_TRY(list_diffusion(space, builder, method, &passes));
  const km_integrator *integrator = space->options.integrator;
  const km_step_diffusion *diffusions = integrator->diffusions;
  km_program *step = &space->step;
  *step = km_program_for(space->orbits.count, &passes, diffusions[0].fields, 0);
  step->extrapolation = integrator->extrapolation;
  for (int i = 0; i < integrator->diffusion_count; i++) {
    km_program_append(step, &passes, diffusions[i].fields, 0, diffusions[i].finish);
    step->nanoseconds += diffusions[i].fields * method->cpu_nanoseconds;
  }
  return KM_OK;
}

void km_write_transforms(km_space *space, const km_pass_list *forward, const km_pass_list *backward,
                         int64_t entries, double nanoseconds) {
  km_pass_list both = *forward;
  km_pass_list_extend(&both, backward);
  km_program *analysis = &space->analysis;
  *analysis = km_program_for(space->orbits.count, &both, 1, nanoseconds);
  analysis->field_stride =
      km_max(analysis->field_stride, km_round_up(analysis->orbits, KM_ARRAY_ALIGNMENT) +
                                         2 * km_round_up(entries, KM_ARRAY_ALIGNMENT));
  space->synthesis = space->analysis;
  space->synthesis.loads = false;
  space->spectrum_offset = km_program_append(&space->analysis, forward, 1, 0, KM_FINISH_STORE);
  km_program_append(&space->synthesis, backward, 1, space->spectrum_offset, KM_FINISH_SLICE);
}

/* A step that transforms the whole mesh lends its transform. A box waits for its basis. */
km_status km_write_spectra(km_space *space, const km_builder *builder, const km_method *method) {
  if (method->line_count > 0 && space->orbits.box.order > 1) {
    return KM_OK;
  }
  km_transform *transform =
      &space->transforms[method->line_count == 0 ? KM_STEP_TRANSFORM : KM_WHOLE_TRANSFORM];
  if (method->line_count > 0) {
    const bool by_matrices = method->by_matrices && (space->costs.prefers_dft_matrices ||
                                                     space->options.diffusion != KM_DIFFUSION_AUTO);
    km_lines whole;
    KM_TRY(km_lines_build(builder->temporary, &space->orbits, (1U << builder->dimension) - 1, 0,
                          &whole));
    KM_TRY(km_transform_build(builder, &whole, &(km_point_layout){0}, by_matrices, transform));
  }
  space->spectrum = transform;
  km_write_transforms(space, &transform->forward, &transform->backward, 2 * transform->wave_count,
                      4 * (double)space->orbits.points);
  return KM_OK;
}
