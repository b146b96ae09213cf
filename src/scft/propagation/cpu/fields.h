/* The CPU's table of field kernels, in the precision km_real, under the name KM_FIELD_KERNELS. */
#ifndef KM_SCFT_PROPAGATION_CPU_FIELDS_H
#define KM_SCFT_PROPAGATION_CPU_FIELDS_H

#include "core/cpu/loops.h"
#include "scft/propagation/cpu/interpreter.h"

enum {
  CHUNK = 256
};

static void fill_circulant(const km_circulant *circulant, double rate, km_real *matrix) {
  double eigenvalues[KM_MAX_MATRIX_SIZE];
  double column[KM_MAX_MATRIX_SIZE] = {0};
  const int size = circulant->size;
  /* The identity is taken out of the sum, whose rounding would else be the same in every step. */
  for (int j = 0; j < size; j++) {
    eigenvalues[j] = expm1(-rate * km_axis_square(size, j));
  }
  for (int d = 0; d < size; d++) {
    column[d] = d <= size / 2 ? km_circulant_column(size, circulant->cosines, eigenvalues, d)
                              : column[size - d];
  }
  column[0] += 1;
  if (circulant->split.blocks > 0) {
    for (int64_t i = 0; i < km_split_size(&circulant->split); i++) {
      matrix[i] = (km_real)km_split_entry(circulant, column, i);
    }
    return;
  }
  const int height = (int)km_round_up(circulant->rows, KM_ROW_TILE);
  for (int input = 0; input < km_round_up(circulant->rows, KM_TILE); input++) {
    for (int output = 0; output < height; output++) {
      *matrix++ = (km_real)km_circulant_entry(circulant, column, output, input);
    }
  }
}

static km_status fill_tables(km_context *context, const km_table_layout *layout,
                             const km_metric *metric, int count, const double *rates,
                             void *tables) {
  KM_IN_PARALLEL(context, 5 * layout->size * count)
  for (int r = 0; r < count; r++) {
    km_real *table = (km_real *)tables + r * layout->size;
    for (int64_t wave = 0; wave < layout->wave_count; wave++) {
      table[wave] = (km_real)km_multiplier(layout, metric, rates[r], wave);
    }
    for (int i = 0; i < layout->circulant_count; i++) {
      const km_circulant *circulant = &layout->circulants[i];
      fill_circulant(circulant, rates[r] * metric->g[circulant->axis][circulant->axis],
                     table + circulant->offset);
    }
  }
  return KM_OK;
}

static km_status add_density(km_context *context, int64_t orbits, int count,
                             const km_slice_pair *pairs, bool adds, void *density) {
  KM_IN_PARALLEL(context, 0.5 * (double)(orbits * count))
  for (int64_t start = 0; start < orbits; start += CHUNK) {
    const int64_t end = km_min(start + CHUNK, orbits);
    km_real *sums = density;
    if (!adds) {
      memset(sums + start, 0, (size_t)(end - start) * sizeof(km_real));
    }
    for (int p = 0; p < count; p++) {
      const km_slice_pair pair = pairs[p];
#pragma omp simd
      for (int64_t orbit = start; orbit < end; orbit++) {
        sums[orbit] += km_pair_density(&pair, orbit);
      }
    }
  }
  return KM_OK;
}

static km_status add_stress_sums(km_context *context, const km_stress_sum *stress,
                                 const void *scratch, int count, const km_slice_pair *pairs,
                                 km_parts parts) {
  const int64_t length = km_divide_up(stress->count, parts.count);
  KM_IN_PARALLEL(context, stress->count * count)
  for (int64_t part = 0; part < parts.count; part++) {
    double *sums = parts.sums + part * KM_TOTALS;
    const int64_t end = km_min((part + 1) * length, stress->count);
    for (int64_t i = part * length; stress->images != NULL && i < end; i++) {
      km_add_wave_stress(stress, scratch, count, pairs, i, sums + stress->total,
                         sums + KM_TOTAL_EDGE);
    }
    for (int p = 0; stress->images == NULL && p < count; p++) {
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int64_t i = part * length; i < end; i++) {
        sum += km_axis_stress_term(stress, scratch, &pairs[p], p, i);
      }
      sums[stress->total] += pairs[p].stress_weight * sum;
    }
  }
  return KM_OK;
}

static km_status total(km_context *context, int64_t orbits, const int32_t *members, int64_t points,
                       int count, const km_density_contribution *blocks, km_parts parts,
                       double *totals) {
  KM_IN_PARALLEL(context, count > 1 ? 0.5 * (double)(orbits * count) : 0)
  for (int64_t b = 0; b < count; b++) {
    const km_real *density = blocks[b].density;
    double *result = totals + b * KM_TOTALS;
    km_add_parts(parts.sums + b * parts.count * KM_TOTALS, parts.count, KM_TOTALS, result);
    /* The mean is summed in chunks, so that its rounding does not grow with the mesh. */
    double mean = 0;
    for (int64_t start = 0; start < orbits; start += CHUNK) {
      const int64_t end = km_min(start + CHUNK, orbits);
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int64_t orbit = start; orbit < end; orbit++) {
        sum += (double)density[orbit] * (members == NULL ? 1 : members[orbit]);
      }
      mean += sum;
    }
    result[KM_TOTAL_DENSITY] = mean / (double)points;
  }
  return KM_OK;
}

static km_status probe(km_context *context, int64_t orbits, const int32_t *members, int64_t points,
                       int count, const km_field_probe *probes, double *results) {
  KM_IN_PARALLEL(context, count > 1 ? 0.5 * (double)(orbits * count) : 0)
  for (int i = 0; i < count; i++) {
    const km_field_probe own = probes[i];
    double least = INFINITY;
    double largest = -INFINITY;
    double sum = 0;
#pragma omp simd reduction(min : least) reduction(max : largest) reduction(+ : sum)
    for (int64_t orbit = 0; orbit < orbits; orbit++) {
      const double value = km_probe_value(&own, orbit);
      least = value < least ? value : least;
      largest = value > largest ? value : largest;
      sum += value * (members == NULL ? 1 : members[orbit]);
    }
    results[own.target + KM_PROBE_LEAST] = least;
    results[own.target + KM_PROBE_LARGEST] = largest;
    results[own.target + KM_PROBE_MEAN] = sum / (double)points;
  }
  return KM_OK;
}

KM_DEFINE_LOOPS(KM_PROPAGATION_LOOPS)

const km_field_kernels KM_FIELD_KERNELS = {.run = run_program,
                                           .fill_tables = fill_tables,
                                           .add_density = add_density,
                                           .add_stress_sums = add_stress_sums,
                                           .total = total,
                                           .probe = probe,
                                           KM_LOOP_ENTRIES(KM_PROPAGATION_LOOPS)};

#endif
