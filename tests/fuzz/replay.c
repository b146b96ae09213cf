/* Stands in for libFuzzer: runs a target on each file that is named. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"

static void replay(const char *path) {
  printf("%s\n", path);
  fflush(stdout);
  FILE *file = fopen(path, "rb");
  fuzz_require(file != NULL && fseek(file, 0, SEEK_END) == 0);
  const size_t size = (size_t)ftell(file);
  rewind(file);
  uint8_t *data = malloc(size + 1);
  fuzz_require(data != NULL && fread(data, 1, size, file) == size);
  fclose(file);
  LLVMFuzzerTestOneInput(data, size);
  free(data);
}

int main(int argc, char **argv) {
  for (int index = 1; index < argc; index++) {
    replay(argv[index]);
  }
  fuzz_require(fuzz_accepted >
               0); /* or else the seeds no longer get past the reader's first checks */
  return EXIT_SUCCESS;
}
