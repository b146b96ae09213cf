#include "scft/space/programs.h"

#include <string.h>

#include "scft/space/method.h"

enum {
  ALIGNMENT = 32 /* of arrays in a lane or a table, in reals */
};

typedef struct pass_list {
  int count;
  km_pass passes[KM_MAX_STAGES / 2];
} pass_list;

static pass_list list_of(const km_pass *passes, int count) {
  pass_list list = {.count = count};
  memcpy(list.passes, passes, (size_t)count * sizeof *passes);
  return list;
}

/* A field's room holds its orbits and then two arrays that passes use in turn. */
typedef struct room {
  int64_t arrays[2], size;
} room;

static room room_for(const km_space *space, const pass_list *list, int64_t least) {
  int64_t largest = least;
  for (int i = 0; i < list->count; i++) {
    largest = km_max(largest, list->passes[i].lines * list->passes[i].pitch);
  }
  const int64_t first = km_round_up(space->orbits.count, ALIGNMENT);
  const int64_t length = km_round_up(largest, ALIGNMENT);
  return (room){{first, first + length}, first + (list->count > 1 ? 2 : 1) * length};
}

static km_program new_program(const km_space *space, room where, int fields, double nanoseconds) {
  return (km_program){.orbits = space->orbits.count,
                      .fields = fields,
                      .room = where.size,
                      .loads = true,
                      .nanoseconds = nanoseconds};
}

/* Appends the passes, the first reading from `source`. Returns where the last one writes. */
static int64_t append(km_program *program, room where, const pass_list *list, int fields,
                      int64_t source, km_finish finish) {
  for (int i = 0; i < list->count; i++) {
    const int64_t target = where.arrays[source == where.arrays[0] ? 1 : 0];
    program->stages[program->stage_count++] =
        (km_stage){.pass = list->passes[i],
                   .fields = fields,
                   .finish = i == list->count - 1 ? finish : KM_FINISH_STORE,
                   .source = source,
                   .target = target};
    program->has_fft |= list->passes[i].kind != KM_PASS_MATRIX;
    source = target;
  }
  return source;
}

static bool have_equal_edges(const km_cell *cell, int a, int b) {
  for (int p = 0; p < km_lattice_parameter_count(cell->lattice); p++) {
    const km_metric change = km_cell_metric_derivative(cell, p);
    if (change.g[a][a] != change.g[b][b]) {
      return false;
    }
  }
  return true;
}

/* Finds the lines' matrix in the table. Axes share one if they can, which spares the cache. */
static km_status place_circulant(km_space *space, const km_builder *builder,
                                 const km_method *method, int index, int64_t offsets[3]) {
  const km_lines *lines = &method->lines[index];
  km_circulant circulant;
  KM_TRY(km_circulant_build(builder, lines, &circulant));
  for (int earlier = 0; earlier < index; earlier++) {
    const km_lines *other = &method->lines[earlier];
    const int axis = __builtin_ctz(other->axes);
    if (space->orbits.size[axis] == circulant.size &&
        have_equal_edges(&space->options.cell, axis, circulant.axis) &&
        memcmp(other->row_of, lines->row_of, (size_t)circulant.size * sizeof(int32_t)) == 0) {
      offsets[index] = offsets[earlier];
      return KM_OK;
    }
  }
  km_table_layout *tables = &space->tables;
  km_circulant *kept = &tables->circulants[tables->circulant_count++];
  *kept = circulant;
  KM_UPLOADED_ARRAY(builder->kept, kept->cosines, circulant.cosines, circulant.size);
  KM_UPLOADED_ARRAY(builder->kept, kept->row_members, circulant.row_members,
                    (int64_t)circulant.rows * circulant.row_width);
  kept->offset = tables->size;
  offsets[index] = tables->size;
  tables->size += km_round_up(lines->rows, KM_TILE) * km_round_up(lines->rows, KM_ROW_TILE);
  return KM_OK;
}

static km_status add_transform(km_space *space, const km_builder *builder, const km_method *method,
                               pass_list *list) {
  km_transform *transform = &space->transforms[0];
  KM_TRY(km_transform_build(builder, &method->planes, method->by_matrices, transform));
  KM_UPLOADED_ARRAY(builder->kept, space->waves, transform->waves, transform->wave_count);
  KM_DEVICE_ARRAY(builder->kept, space->images, transform->wave_count);
  space->tables.size = km_round_up(transform->wave_count, ALIGNMENT);
  space->tables.wave_count = transform->wave_count;
  space->tables.images = space->images;
  space->tables.normalisation = 1 / (double)transform->plane_points;
  *list = list_of(transform->forward, transform->forward_count);
  list->passes[list->count - 1].multiplier = 0;
  for (int i = 0; i < transform->backward_count; i++) {
    list->passes[list->count++] = transform->backward[i];
  }
  return KM_OK;
}

/* The passes of exp(-rate k^2), from orbits to orbits. */
static km_status list_diffusion(km_space *space, const km_builder *builder, const km_method *method,
                                pass_list *list) {
  km_layout layout = {0};
  if (method->has_planes) {
    KM_TRY(add_transform(space, builder, method, list));
    layout = space->transforms[0].layout;
  }
  int64_t offsets[3] = {0};
  for (int i = 0; i < method->line_count; i++) {
    const km_lines *lines = &method->lines[i];
    const km_bundle bundle = km_bundle_of_lines(lines);
    km_pass *pass = &list->passes[list->count++];
    *pass = km_matrix_pass(lines->count, lines->rows, lines->rows);
    KM_TRY(place_circulant(space, builder, method, i, offsets));
    pass->table = offsets[i];
    KM_TRY(km_pass_gather_from(builder, pass, bundle, &layout));
    if (i == method->line_count - 1) {
      KM_TRY(km_pass_scatter_to_orbits(builder, pass, bundle));
    }
    layout = (km_layout){lines, pass->pitch, {1, 1, 1}, true};
  }
  return KM_OK;
}

static km_status write_step(km_space *space, const km_builder *builder, const km_method *method) {
  pass_list diffusion = {0};
  KM_TRY(list_diffusion(space, builder, method, &diffusion));
  const room where = room_for(space, &diffusion, 0);
  if (space->options.model == KM_CHAIN_BEAD) {
    space->step = new_program(space, where, 1, method->cpu_nanoseconds);
    append(&space->step, where, &diffusion, 1, 0, KM_FINISH_SLICE);
  } else {
    space->step = new_program(space, where, 2, 3 * method->cpu_nanoseconds);
    append(&space->step, where, &diffusion, 2, 0, KM_FINISH_WEIGH);
    append(&space->step, where, &diffusion, 1, 0, KM_FINISH_EXTRAPOLATE);
  }
  return KM_OK;
}

static void add_meter(km_space *space, const pass_list *list, km_probe probe, double nanoseconds) {
  km_meter *meter = &space->meters[space->meter_count++];
  const room where = room_for(space, list, 0);
  meter->program = new_program(space, where, 1, nanoseconds);
  meter->probe = probe;
  meter->probe.offset = append(&meter->program, where, list, 1, 0, KM_FINISH_STORE);
  meter->probe.lane_size = where.size;
  meter->lanes = probe.images != NULL ? 2 : 1;
}

static km_status write_meters(km_space *space, const km_builder *builder, const km_method *method) {
  const double nanoseconds = method->cpu_nanoseconds / builder->dimension;
  for (int a = 0; a < 3; a++) {
    space->measured_axis[a] = a;
  }
  if (method->has_planes) {
    const km_transform *transform = &space->transforms[0];
    const pass_list list = list_of(transform->forward, transform->forward_count);
    const double points = (double)transform->plane_points * (double)space->orbits.points;
    const km_probe probe = {
        .count = transform->wave_count, .images = space->images, .normalisation = 1 / points};
    add_meter(space, &list, probe, nanoseconds);
  }
  for (int i = 0; i < method->line_count; i++) {
    const int axis = __builtin_ctz(method->lines[i].axes);
    for (int earlier = 0; earlier < i; earlier++) {
      const int other = __builtin_ctz(method->lines[earlier].axes);
      if (km_orbits_relate_axes(&space->orbits, axis, other)) {
        space->measured_axis[axis] = space->measured_axis[other];
      }
    }
    if (space->measured_axis[axis] == axis) {
      km_lines lines;
      pass_list list = {.count = 1};
      km_probe probe;
      KM_TRY(km_lines_build(builder->temporary, &space->orbits, 1U << axis, 0, &lines));
      KM_TRY(km_axis_probe_build(builder, &lines, &list.passes[0], &probe));
      add_meter(space, &list, probe, nanoseconds);
    }
  }
  return KM_OK;
}

static km_status write_spectra(km_space *space, const km_builder *builder,
                               const km_method *method) {
  km_transform *transform = &space->transforms[method->line_count == 0 ? 0 : 1];
  if (method->line_count > 0) {
    /* On a GPU, matrices are quick and spare the wait for cuFFT to load. */
    const bool by_matrices = method->by_matrices && (space->pool.context->cuda != NULL ||
                                                     space->options.diffusion != KM_DIFFUSION_AUTO);
    km_lines whole;
    KM_TRY(km_lines_build(builder->temporary, &space->orbits, (1U << builder->dimension) - 1, 0,
                          &whole));
    KM_TRY(km_transform_build(builder, &whole, by_matrices, transform));
  }
  space->spectrum = transform;
  const pass_list forward = list_of(transform->forward, transform->forward_count);
  const pass_list backward = list_of(transform->backward, transform->backward_count);
  const room where = room_for(space, &(pass_list){.count = 2}, 2 * transform->wave_count);
  const double nanoseconds = 4 * (double)space->orbits.points;
  space->analysis = new_program(space, where, 1, nanoseconds);
  space->spectrum_offset = append(&space->analysis, where, &forward, 1, 0, KM_FINISH_STORE);
  space->synthesis = new_program(space, where, 1, nanoseconds);
  space->synthesis.loads = false;
  append(&space->synthesis, where, &backward, 1, space->spectrum_offset, KM_FINISH_SLICE);
  return KM_OK;
}

km_status km_space_write_programs(km_space *space, km_pool *temporary) {
  const km_space_options *options = &space->options;
  const km_builder builder = {.kept = &space->pool,
                              .temporary = temporary,
                              .precision = options->precision,
                              .dimension = options->mesh.dimension,
                              .orbits = &space->orbits};
  km_method method;
  KM_TRY(km_method_choose(&builder, options->cell.lattice, options->diffusion, &method));
  KM_TRY(write_step(space, &builder, &method));
  KM_TRY(write_meters(space, &builder, &method));
  return options->has_spectra ? write_spectra(space, &builder, &method) : KM_OK;
}
