/* EDAX's .ang and Oxford's .ctf, with the phases and the map that their headers set up. */
#include <math.h>

#include "fuzz/texture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const letters given = take_letters(&data, &size);
  km_orientation_options reading;
  km_orientation_options_init(&reading);
  reading.format = has(&given, 'a')   ? KM_FORMAT_ANG
                   : has(&given, 'c') ? KM_FORMAT_CTF
                                      : KM_FORMAT_DETECT;
  reading.unit = has(&given, 'd') ? KM_UNIT_DEGREE : KM_UNIT_OF_FILE;
  reading.laue = has(&given, 'l') ? "2/m" : NULL;
  reading.phase = has(&given, 'p') ? "2" : has(&given, 'n') ? "Iron" : NULL;
  reading.weight_column = has(&given, 'w') ? "6" : NULL;
  reading.min_confidence = has(&given, 'i') ? 0.1 : -INFINITY;
  reading.max_deviation = has(&given, 'm') ? 1 : INFINITY;
  reading.drops_errors = has(&given, 'e');
  analyse(fuzz_file("map.ang", data, size), &given, 2, &reading);
  return 0;
}
