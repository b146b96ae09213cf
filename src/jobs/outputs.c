#include "jobs/outputs.h"

#include "core/file.h"

km_status km_outputs_check(km_context *context, const char *input, int count,
                           const char *const *paths) {
  for (int index = 0; index < count; index++) {
    const char *path = paths[index];
    if (path == NULL) {
      continue;
    }
    KM_REQUIRE(context, input == NULL || !km_is_same_file(input, path),
               "%s: an output would replace this input; give it another name", input);
    for (int other = 0; other < index; other++) {
      KM_REQUIRE(context, paths[other] == NULL || !km_is_same_file(paths[other], path),
                 "%s: two outputs would be written there; give each its own file", path);
    }
    KM_TRY(km_output_check(context, path));
  }
  return KM_OK;
}
