/* The passes of FFTs (program.h) on the CPU, in the precision km_real. FFTW cannot fail here. */
#ifndef KM_SCFT_PROPAGATION_CPU_FFT_PASS_H
#define KM_SCFT_PROPAGATION_CPU_FFT_PASS_H

#include "scft/propagation/cpu/vector.h"

static void transform_line(const km_stage *stage, const km_workspace *workspace, int field,
                           int64_t line) {
  const km_pass *pass = &stage->pass;
  km_real *source = km_field_array(workspace, field, stage->source + line * pass->inputs);
  km_real *target = km_field_array(workspace, field, stage->target + line * pass->pitch);
  if (pass->kind == KM_PASS_FORWARD) {
    km_fft_forward(pass->fft, source, target);
    apply_multiplier(pass, workspace, field, line * pass->pitch, pass->outputs, target);
  } else {
    km_fft_backward(pass->fft, source, target);
  }
}

static void transform_columns(const km_stage *stage, const km_workspace *workspace, int field,
                              int64_t item) {
  const km_pass *pass = &stage->pass;
  const int64_t first = item * 2 * KM_FFT_COLUMNS;
  const int64_t reals = km_min(2L * KM_FFT_COLUMNS, pass->outputs - first);
  const km_fft *fft = &pass->fft[reals < 2L * KM_FFT_COLUMNS];
  km_real *waves = km_field_array(workspace, field, stage->source + first);
  if (pass->kind == KM_PASS_BACKWARD_COLUMNS) {
    km_fft_backward(fft, waves, waves);
    return;
  }
  km_fft_forward(fft, waves, waves);
  for (int64_t at = 0; at < pass->lines * pass->pitch; at += pass->pitch) {
    apply_multiplier(pass, workspace, field, first + at, reals, waves + at);
  }
}

#endif
