/* What the fuzz targets share. A target hands its input to one reader, and may do nothing but
 * succeed or refuse with a proper message. libFuzzer drives it in a build with KMATTER_FUZZ, and
 * replay.c in any other. */
#ifndef KM_TESTS_FUZZ_FUZZ_H
#define KM_TESTS_FUZZ_FUZZ_H

#include "kmatter/context.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A CPU context with one thread and the portable kernels. The first call makes it, and a scratch
 * folder to work in. */
km_context *fuzz_context(void);

/* Writes a file of this name in the scratch folder and gives its full path, which lasts until the
 * process ends. */
const char *fuzz_file(const char *name, const void *data, size_t size);
const char *fuzz_text_file(const char *name, const char *text);

/* Ends the process unless `status` is KM_OK, or a refusal whose message names the file `path`,
 * has the form "what is wrong; what to do" and holds no control characters. */
void fuzz_judge(km_status status, const char *path);

/* Ends the process unless the condition holds. */
#define fuzz_require(condition) ((condition) ? (void)0 : fuzz_fail(#condition))
_Noreturn void fuzz_fail(const char *what);

/* How many inputs fuzz_judge has seen accepted. */
extern int64_t fuzz_accepted;

#endif
