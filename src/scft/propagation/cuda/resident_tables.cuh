/* Copies what a plan puts in shared memory (resident_plan.cuh) to a group's part of it. */
#ifndef KM_SCFT_PROPAGATION_CUDA_RESIDENT_TABLES_CUH
#define KM_SCFT_PROPAGATION_CUDA_RESIDENT_TABLES_CUH

#include <cuda_pipeline.h>

#include "scft/propagation/cuda/resident_pass.cuh"

/* Starts to copy a range's matrices. Those that all ranges share are copied for the first only. */
static __device__ inline void copy_matrices(const km_program &program, const resident_plan &plan,
                                            const km_workspace &workspace, const warp_group &group,
                                            bool is_first) {
  for (int m = 0; m < plan.matrix_count; m++) {
    const held_matrix held = plan.matrices[m];
    const km_pass &pass = program.stages[held.stage].pass;
    const resident_stage &own = plan.stages[held.stage];
    if (is_first || pass.matrix == NULL) {
      const km_real2 *matrix = (const km_real2 *)km_field_matrix(&workspace, held.field, &pass);
      km_real2 *copy = group.shared<km_real2>(own.matrix_at[held.field]);
      const int height = own.height;
      const int pairs = own.blocks * KM_TILE * height;
      for (int i = group.thread; i < pairs; i += group.threads) {
        __pipeline_memcpy_async(copy + i + i / height, matrix + i, sizeof *matrix);
      }
    }
  }
  __pipeline_commit();
}

/* Turns an offset into the outputs of a stage into one into the held workspace. */
static __device__ inline int held_output(const resident_stage &own, int offset) {
  return own.target + offset + (own.pitch == own.rows ? 0 : offset / own.rows * 2);
}

/* Gives the last stage before `end` whose outputs cover an offset into the workspace, or -1 if the
 * offset is an orbit's. */
static __device__ inline int writer_of(const km_program &program, const resident_stage *stages,
                                       int end, int offset) {
  int s = end - 1;
  while (s >= 0 && (unsigned)(offset - (int)program.stages[s].target) >=
                       (unsigned)(stages[s].lines * stages[s].rows)) {
    s--;
  }
  return s;
}

static __device__ inline void translate_pass(const km_program &program,
                                             const resident_stage *stages, int s,
                                             const warp_group &group) {
  const resident_stage own = stages[s];
  const int writer = writer_of(program, stages, s, (int)program.stages[s].source);
  const resident_stage source = stages[max(writer, 0)];
  const int2 *gather = (const int2 *)program.stages[s].pass.gather;
#pragma unroll 4
  for (int i = group.thread; i < (own.last_tile + 1) * own.blocks * TILE_PAIRS;
       i += group.threads) {
    const int2 from = gather[i];
    group.shared<ushort2>(own.gather_at)[i] = {
        (uint16_t)(writer < 0 ? from.x : held_output(source, from.x)),
        (uint16_t)(writer < 0 ? from.y : held_output(source, from.y))};
  }
  const int32_t *scatter = program.stages[s].pass.scatter;
#pragma unroll 4
  for (int i = group.thread; i < (own.places_at < 0 ? 0 : own.lines * own.rows);
       i += group.threads) {
    if (scatter[i] >= 0) {
      group.shared<uint16_t>(own.places_at)[scatter[i]] = (uint16_t)held_output(own, i);
    }
  }
}

/* Writes a held program's index tables, with offsets into the held workspace. */
static __device__ inline void translate_tables(const km_program &program, const resident_plan &plan,
                                               const resident_stage *stages,
                                               const warp_group &group) {
  for (int s = 0; s < plan.pass_count; s++) {
    if (plan.copied_tables >> s & 1) {
      translate_pass(program, stages, s, group);
    }
  }
  const km_laplacian laplacian = program.laplacian;
  for (int part = 0; part < laplacian.count; part++) {
    int32_t *places = group.shared<int32_t>(plan.places_at) + part * plan.ring_pitch;
    for (int orbit = group.thread; orbit < program.orbits; orbit += group.threads) {
      const int place = laplacian.places[part * laplacian.pitch + orbit];
      const int writer = writer_of(program, stages, plan.pass_count, place);
      places[orbit] = held_output(stages[writer], place - (int)program.stages[writer].target);
    }
  }
}

/* Gives the address of w or E: a copy if the plan has room for one, or else the field itself. */
static __device__ inline const km_real *keep_field(const km_real *field, int orbits, int at,
                                                   const warp_group &group) {
  if (field == NULL || at < 0) {
    return field;
  }
  for (int orbit = group.thread; orbit < orbits; orbit += group.threads) {
    group.shared<km_real>(at)[orbit] = field[orbit];
  }
  return group.shared<km_real>(at);
}

#endif
