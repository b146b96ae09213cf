#include "scft/propagation/space.h"

#include <stdlib.h>
#include <string.h>

#include "crystal/group.h"
#include "scft/propagation/passes/method.h"

/* Spreading a field over more points than this is worth sharing between threads. */
static const int64_t threaded_points = 100000;

static km_status check_cell(km_context *context, const km_group *group, const km_cell *cell) {
  KM_TRY(km_cell_check(context, cell));
  return group == NULL ? KM_OK : km_group_check_cell(context, group, cell);
}

km_status km_space_find_images(const km_space *space, int64_t count, const km_wave *waves,
                               km_wave *images) {
  km_images_loop loop = {.waves = waves, .images = images};
  km_image_search_init(&loop.search, &space->options.mesh, &space->metric);
  return space->kernels->images(space->pool.context, count, &loop);
}

static km_status update_images(const km_space *space) {
  return km_space_find_images(space, space->tables.wave_count, space->waves, space->tables.images);
}

km_status km_space_create(km_context *context, const km_space_options *options, km_space **space) {
  *space = NULL;
  KM_REQUIRE(context, options->precision == KM_DOUBLE || options->precision == KM_SINGLE,
             "precision %d is unknown; give KM_DOUBLE or KM_SINGLE", (int)options->precision);
  KM_TRY(check_cell(context, options->group, &options->cell));
  KM_TRY(km_mesh_check(context, &options->mesh, options->cell.lattice));
  if (options->group != NULL) {
    KM_TRY(km_group_check_mesh(context, options->group, &options->mesh));
  }
  /* Passes index a spectrum in 32 bits. A short last axis makes it as large as the mesh. */
  if (km_mesh_waves(&options->mesh) > INT32_MAX / 4) {
    return KM_FAIL(context, KM_ERROR_UNSUPPORTED,
                   "a mesh of %.3g points needs a longer last axis; put its longest axis last",
                   (double)km_mesh_points(&options->mesh));
  }
  KM_ALLOCATE(*space, km_new_object(context, sizeof **space));
  km_space *own = *space;
  own->pool.context = context;
  own->options = *options;
  own->metric = km_cell_metric(&options->cell);
  own->any_cell_fits =
      options->group == NULL || km_group_fits_lattice(options->group, options->cell.lattice);
  km_pool *pool = &own->pool;
  const km_propagation_kernels *kernels = KM_KERNELS(context, propagation);
  own->kernels = kernels->fields[options->precision];
  own->costs = kernels->costs(context, options->precision);
  KM_TRY(km_orbits_build(pool, options->group, &options->mesh, &own->orbits));
  if (own->orbits.members != NULL) {
    KM_UPLOADED_ARRAY(pool, own->members, own->orbits.members, own->orbits.count);
  }
  KM_DEVICE_ARRAY(pool, own->counters, KM_COUNTERS);
  KM_TRY(km_device_zero(context, own->counters, KM_COUNTERS * sizeof(uint32_t)));
  const int64_t parts = km_divide_up(own->orbits.count, own->costs.part_orbits);
  own->part_count = (int)km_min(parts, own->costs.most_parts);

  KM_SCOPED_POOL(temporary, context);
  const km_builder builder = km_builder_for(own, &temporary);
  km_method method;
  if (options->integrator->is_exact) {
    KM_TRY(km_write_laplacian(own, &builder, &method));
  } else {
    KM_TRY(km_method_choose(own, &builder, &method));
    KM_TRY(km_write_step(own, &builder, &method));
  }
  KM_TRY(options->skips_stress ? KM_OK : km_write_stress(own, &builder, &method));
  KM_TRY(options->has_spectra ? km_write_spectra(own, &builder, &method) : KM_OK);
  return update_images(own);
}

void km_space_destroy(km_space *space) {
  if (space != NULL) {
    for (int i = 0; i < KM_TRANSFORMS; i++) {
      for (int plan = 0; plan < 3; plan++) {
        km_fft_destroy(&space->transforms[i].fft[plan]);
      }
    }
    km_pool_release(&space->pool);
    free(space);
  }
}

km_status km_space_set_cell(km_space *space, const km_cell *cell) {
  km_context *context = space->pool.context;
  km_cell *present = &space->options.cell;
  KM_REQUIRE(context, cell->lattice == present->lattice,
             "the new cell is not %s, as the plan's is; make a new plan for another lattice",
             km_lattice_name(present->lattice));
  const int count = km_lattice_parameter_count(cell->lattice);
  if (memcmp(cell->parameters, present->parameters, (size_t)count * sizeof(double)) == 0) {
    return KM_OK;
  }
  KM_TRY(check_cell(context, space->any_cell_fits ? NULL : space->options.group, cell));
  *present = *cell;
  space->metric = km_cell_metric(cell);
  space->cell_version++;
  return km_lattice_parameter_is_angle(cell->lattice, count - 1) ? update_images(space) : KM_OK;
}

/* Whatever the lattice, every wave has an alias in the box that the Gram-Schmidt vectors of the
 * reciprocal basis span. Three directions reach no further than the first axis alone. */
double km_space_largest_square(const km_space *space) {
  km_metric rest = space->metric;
  double largest = 0;
  for (int a = 0; a < space->options.mesh.dimension; a++) {
    const double half = space->orbits.size[a] / 2.0;
    largest += space->has_three_directions && a == 1 ? 0 : rest.g[a][a] * half * half;
    for (int b = a + 1; b < 3; b++) {
      for (int c = a + 1; c < 3; c++) {
        rest.g[b][c] -= rest.g[a][b] * rest.g[a][c] / rest.g[a][a];
      }
    }
  }
  return largest;
}

static double laplacian_weight(const km_space *space, int part) {
  const int axis = space->laplacian_axes[part];
  return axis < 0 ? 1
                  : space->metric.g[axis][axis] / (space->has_three_directions && axis < 2 ? 2 : 1);
}

km_status km_space_fill_tables(const km_space *space, int count, const double *rates,
                               void *tables) {
  return space->kernels->fill_tables(space->pool.context, &space->tables, &space->metric, count,
                                     rates, tables);
}

km_status km_space_run(const km_space *space, const km_program *program, km_scratch scratch,
                       const km_step_range *ranges, int count, int steps) {
  const int64_t at_once = scratch.size / km_workspace_size(program);
  for (int64_t first = 0; first < count; first += at_once) {
    km_run run = {.ranges = ranges + first,
                  .range_count = (int)km_min(at_once, count - first),
                  .steps = steps,
                  .table_size = space->tables.size,
                  .scratch = scratch.data,
                  .scratch_size = scratch.size,
                  .counters = space->counters};
    for (int part = 0; part < program->laplacian.count; part++) {
      run.laplacian_weights[part] = laplacian_weight(space, part);
    }
    KM_TRY(space->kernels->run(space->pool.context, program, &run));
  }
  return KM_OK;
}

/* The first `count` ranges start from each pair's first slice. The rest come two for each pair. */
void km_space_stress_ranges(const km_slice_pair *pairs, int count, km_step_range *ranges) {
  for (int64_t p = 0; p < count; p++) {
    ranges[p] = (km_step_range){.start = pairs[p].first, .boltzmann = pairs[p].factor};
    ranges[count + 2 * p] = ranges[p];
    ranges[count + 2 * p + 1] = (km_step_range){.start = pairs[p].second};
  }
}

km_status km_space_sum_stress(const km_space *space, km_scratch scratch, const km_slice_pair *pairs,
                              const km_step_range *ranges, int count, km_stress_form form,
                              km_parts parts) {
  for (const km_stress_program *own = space->stress; own < space->stress + space->stress_count;
       own++) {
    const km_step_range *inputs = own->slices == 1 ? ranges : ranges + count;
    const int64_t at_once = scratch.size / (own->slices * own->sum.workspace_size);
    for (int64_t first = 0; own->form <= form && first < count; first += at_once) {
      const int taken = (int)km_min(at_once, count - first);
      KM_TRY(km_space_run(space, &own->program, scratch, inputs + first * own->slices,
                          taken * own->slices, 1));
      KM_TRY(space->kernels->add_stress_sums(space->pool.context, &own->sum, scratch.data, taken,
                                             pairs + first, parts));
    }
  }
  return KM_OK;
}

void km_space_add_stress(const km_space *space, const double *totals, km_stress_form form,
                         double scale, double *stress) {
  const double *edge = totals + KM_TOTAL_EDGE;
  const double missed = form == KM_STRESS_PSCF ? 0.5 : 0;
  const km_cell *cell = &space->options.cell;
  for (int p = 0; p < km_lattice_parameter_count(cell->lattice); p++) {
    const km_metric change = km_cell_metric_derivative(cell, p);
    for (int a = 0; a < 3; a++) {
      const double along =
          totals[space->measured_axis[0][a]] - missed * edge[space->measured_axis[1][a]];
      const double across = totals[3 + a] - missed * edge[3 + a];
      /* Three equal directions, each of weight 1/2, are shared between two axes. */
      const double share = space->has_three_directions && a < 2 ? 0.75 : 1;
      stress[p] += scale * (share * change.g[a][a] * along +
                            2 * change.g[(a + 1) % 3][(a + 2) % 3] * across);
    }
  }
}

km_status km_space_download(const km_space *space, const void *slice, double *grid) {
  KM_SCOPED_POOL(pool, space->pool.context);
  const km_orbits *orbits = &space->orbits;
  const int64_t bytes = orbits->count * km_real_bytes(space->options.precision);
  void *values = NULL;
  KM_ALLOCATE(values, km_pool_host(&pool, bytes, 1));
  KM_TRY(km_download(pool.context, values, slice, bytes));
  const int32_t *size = orbits->size;
#pragma omp parallel for num_threads(pool.context->threads) if (orbits->points > threaded_points)
  for (int32_t x = 0; x < size[0]; x++) {
    for (km_mesh_point point = {{x}}; point.at[1] < size[1]; point.at[1]++) {
      for (point.at[2] = 0; point.at[2] < size[2]; point.at[2]++) {
        grid[km_point_index(orbits, point)] =
            km_load_real(values, km_orbit_at(orbits, point), space->options.precision == KM_SINGLE);
      }
    }
  }
  return KM_OK;
}

int64_t km_space_bytes(const km_space *space) {
  int64_t bytes = space->pool.device_bytes;
  for (const km_transform *own = space->transforms; own < space->transforms + KM_TRANSFORMS;
       own++) {
    const int64_t spectra = own->fft[0].plan != NULL ? space->costs.fft_work_spectra : 0;
    bytes += spectra * 2 * own->wave_count * km_real_bytes(space->options.precision);
  }
  return bytes;
}
