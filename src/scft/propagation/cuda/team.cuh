/* A team is the thread blocks that share a workspace. This is its barrier, split into `arrive` and
 * `await` so that a block can do other work between the two. */
#ifndef KM_SCFT_PROPAGATION_CUDA_TEAM_CUH
#define KM_SCFT_PROPAGATION_CUDA_TEAM_CUH

#include "core/cuda.cuh"

enum {
  WARPS = 8,
  THREADS = 32 * WARPS,
  COUNTER_SPACING = 32 /* Each team's counter has its own cache line. */
};

typedef struct block_team {
  int size, rank;
  uint32_t *counter;
  uint32_t arrivals;
} block_team;

/* Picks the thread that signals: one in the last warp, which is the likeliest to be idle. */
static __device__ inline bool signals_for_block(const block_team &own) {
  return threadIdx.x == THREADS - 32 && own.size > 1;
}

/* Makes the block's writes visible to its team, and counts the block as arrived. */
static __device__ inline void arrive(block_team &own) {
  __syncthreads();
  own.arrivals += own.size;
  if (signals_for_block(own)) {
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(own.counter) : "memory");
  }
}

/* Waits until all blocks have arrived. The acquire also evicts the matrices and index tables from
 * L1, which costs about 3 %. But without it, CUDA does not promise that the others' writes are
 * seen. */
static __device__ inline void await(const block_team &own) {
  if (signals_for_block(own)) {
    for (uint32_t seen = 0; seen < own.arrivals;) {
      asm volatile("ld.acquire.gpu.global.u32 %0, [%1];"
                   : "=r"(seen)
                   : "l"(own.counter)
                   : "memory");
    }
  }
  __syncthreads();
}

/* The last block to leave the kernel sets the counter back to zero, ready for the next launch. */
static __device__ inline void leave(const block_team &own) {
  if (signals_for_block(own) && own.arrivals > 0) {
    atomicInc(own.counter, own.arrivals + own.size - 1);
  }
}

#endif
