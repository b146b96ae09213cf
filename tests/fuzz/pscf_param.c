/* PSCF's parameter files. */
#include "formats/pscf/param.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *path = fuzz_file("param", data, size);
  km_pscf_param param;
  fuzz_judge(km_pscf_read_param(fuzz_context(), path, &param), path);
  km_pscf_release_param(&param);
  return 0;
}
