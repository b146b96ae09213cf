/* VPSC's .tex, and tables of text or CSV. */
#include "fuzz/texture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const columns[3][3] = {{NULL}, {"2", "3", "4"}, {"a", "2", "Psi (deg)"}};
  const letters given = take_letters(&data, &size);
  km_orientation_options reading;
  km_orientation_options_init(&reading);
  reading.format = has(&given, 'x') ? KM_FORMAT_TEX : KM_FORMAT_DETECT;
  reading.laue = "6/mmm";
  reading.unit = has(&given, 'u')   ? KM_UNIT_OF_FILE
                 : has(&given, 'r') ? KM_UNIT_RADIAN
                                    : KM_UNIT_DEGREE;
  memcpy(reading.angle_columns, columns[has(&given, 'c') ? 1 : 2 * has(&given, 'a')],
         sizeof reading.angle_columns);
  reading.phase = has(&given, 'p') ? "2" : has(&given, 'n') ? "Iron" : NULL;
  reading.phase_column = has(&given, 'h') ? "1" : NULL;
  reading.weight_column = has(&given, 'w') ? "weight" : NULL;
  analyse(fuzz_file("table", data, size), &given, 2, &reading);
  return 0;
}
