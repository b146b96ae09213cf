/* PSCF's parameter files: read, checked for the commands that they allow, and run if small. */
#include "fuzz/pscf_job.h"

static void put_commands(const km_pscf_param *param) {
  const char *start = param->is_radial       ? "READ_W guess.w COMPARE_HOMOGENEOUS 1 excess"
                      : param->group != NULL ? "RGRID_TO_BASIS w.rf w.bf READ_W_BASIS w.bf"
                                             : "READ_W_RGRID w.rf";
  const char *solve = param->iterator.entry == NULL ? "COMPUTE"
                      : param->sweep.entry != NULL  ? "SWEEP"
                                                    : "ITERATE";
  char text[256];
  snprintf(text, sizeof text, "%s WRITE_PARAM written %s %s", start,
           param->simulator.entry != NULL ? "SIMULATE 2" : "", solve);
  fuzz_text_file("command", text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_enter(12);
  fuzz_file("param", data, size);
  km_pscf_param param;
  const km_status status = km_pscf_read_param(fuzz_context(), "param", &param);
  fuzz_judge(status, "param:");
  if (status == KM_OK) {
    fuzz_put_field(&param);
    put_commands(&param);
    fuzz_run_job(!fuzz_names_folder(data, size));
  }
  km_pscf_release_param(&param);
  fuzz_leave();
  return 0;
}
