/* A kernel such as a user would write with the inline header. */
#ifndef KM_TESTS_HARMONICS_USER_KERNEL_H
#define KM_TESTS_HARMONICS_USER_KERNEL_H

#include "kmatter/coefficients.h"

enum {
  USER_DEGREE = 3,
  USER_BLOCK = 96, /* threads, as 8 x 6 x 2 */
  USER_BLOCKS = 2
};

/* Each thread takes one of `sets`, copies its C[3,2,-1] to C[2,1,1], and triples the whole. It puts
 * the sum over its warp in `warp_sums` and that over its block in `block_sums`. */
KM_API void launch_user_kernel(void *stream, bool is_single, const void *sets, void *warp_sums,
                               void *block_sums);

#endif
