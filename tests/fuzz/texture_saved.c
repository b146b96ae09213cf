/* The coefficients that --save-coefficients writes. */
#include "fuzz/texture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const letters given = take_letters(&data, &size);
  analyse(fuzz_file("saved.json", data, size), &given, -1, NULL);
  return 0;
}
