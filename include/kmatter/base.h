/* Types and conventions that every other header uses.
 *
 * Names. km_OBJECT_VERB takes its object first, or the context if there is none yet. Then come the
 * inputs, each count before its array, then the options, then the outputs.
 * - create makes an object and destroy frees it. Every destroy accepts NULL. Destroy an object
 *   before the context that made it.
 * - get and set copy an object's state out and in. read and write take a path, or host memory.
 * - A function that cannot fail returns its result, and is named after it. One that ends in _value
 *   gives the member of an enumeration that is asked for.
 * - Whatever can fail returns a km_status and leaves a message on its context.
 *
 * Growth. Functions and the values of enumerations are only ever added.
 * - A struct that starts with `size` may gain fields at its end. Always fill it with its
 *   km_..._init macro before setting fields. For options, NULL stands for the defaults.
 * - So may the records that the library hands out one at a time, by a pointer to const.
 * - Every other struct is a plain value, and keeps its layout for good. */
#ifndef KMATTER_BASE_H
#define KMATTER_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kmatter/limits.h"

#ifdef __cplusplus
#define KM_API extern "C" __attribute__((visibility("default")))
#else
#define KM_API __attribute__((visibility("default")))
#endif

/* Marks a formula that both host code and CUDA kernels call. */
#ifdef __CUDACC__
#define KM_INLINE static inline __host__ __device__
#else
#define KM_INLINE static inline
#endif

typedef enum km_status {
  KM_OK = 0,
  KM_ERROR_INPUT = 1,       /* an argument or an input file is wrong */
  KM_ERROR_UNSUPPORTED = 2, /* valid, but beyond what kmatter does */
  KM_ERROR_MEMORY = 3,
  KM_ERROR_DEVICE = 4, /* the GPU is missing or reported a fault */
  KM_ERROR_WRITE = 5,  /* an output could not be written */
  KM_ERROR_CONVERGENCE = 6,
  KM_CANCELLED = 7 /* the progress callback asked to stop */
} km_status;

typedef enum km_precision {
  KM_DOUBLE = 0,
  KM_SINGLE = 1
} km_precision;

typedef struct km_complex {
  double re, im;
} km_complex;

/* The library's version, such as "0.1.0". */
KM_API const char *km_version(void);

#endif
