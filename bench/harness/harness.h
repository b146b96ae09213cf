/* Timing and reporting for the benchmarks. A failure ends the program. */
#ifndef KM_BENCH_HARNESS_H
#define KM_BENCH_HARNESS_H

#include "kmatter/kmatter.h"

/* The context on the back end being timed. */
extern km_context *bench_context;

/* Replaces that context. bench_ceilings needs one on the default stream, which cuBLAS uses. */
void bench_open(km_device device, bool on_default_stream);

/* What the device can do, measured at the start of the run. */
extern double bench_copy_rate; /* bytes read plus bytes written, per second */
extern double bench_gemm_rate; /* double-precision operations per second */

/* Families take smaller sizes on the CPU, to keep a run short. */
bool bench_on_gpu(void);

void bench_check(km_status status);

/* The next number of a seeded sequence, uniform in [-1, 1). */
double bench_random(void);

/* Zeroed host memory, to be released with free. */
void *bench_host(int64_t count, size_t size);

/* New buffers: with a copy of host bytes, and with `count` doubles from bench_random. */
km_buffer *bench_buffer(const void *host, int64_t bytes);
km_buffer *bench_random_buffer(int64_t count);

/* A monotonic clock, read once the device is idle. */
double bench_seconds(void);

/* The median seconds that one call of `work` takes, with the device synchronised. */
double bench_time(km_status (*work)(void *user), void *user);

/* Each prints one line, named by a printf format: the time with the bandwidth and its share of a
 * copy's; with the arithmetic rate and its share of a GEMM's; or with `unit`s per second. */
void bench_report_bytes(double seconds, double bytes, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void bench_report_flops(double seconds, double flops, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void bench_report_rate(double seconds, double count, const char *unit, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Sets and prints the two rates above. */
void bench_ceilings(void);

#endif
