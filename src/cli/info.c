/* kmatter info */
#include <stdio.h>
#include <string.h>

#include "cli.h"

static void print_device(const char *name, km_device device) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = device;
  km_context *context = NULL;
  if (km_context_create(&options, &context) == KM_OK) {
    printf("  %-5s %s\n", name, km_context_description(context));
  } else {
    printf("  %-5s unavailable: %s\n", name, km_context_message(context));
  }
  km_context_destroy(context);
}

int run_info(int argc, char **argv) {
  if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
    puts(
        "Usage: kmatter info\n\nPrints the version, the back ends with their devices, and limits.");
    return EXIT_DONE;
  }
  if (argc > 1) {
    complain("kmatter info takes no arguments; remove '%s'", argv[1]);
    return EXIT_REFUSED;
  }
  printf("kmatter %s\n\nBack ends\n", km_version());
  print_device("cpu", KM_DEVICE_CPU);
  print_device("cuda", KM_DEVICE_CUDA);
  printf("\nLimits of scft\n  %d monomers\n  %d blocks and solvents\n  %d contour steps\n"
         "  %d mesh points\n",
         KM_MAX_MONOMERS, KM_MAX_BLOCKS, KM_MAX_CONTOUR_STEPS, INT32_MAX);
  return EXIT_DONE;
}
