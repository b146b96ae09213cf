/* The flags of kmatter phases that say which mixture moves along which axes. */
#ifndef KM_CLI_PHASES_AXES_H
#define KM_CLI_PHASES_AXES_H

#include "cli.h"

enum {
  MAX_AXIS_TERMS = 32
};

typedef struct axis_flag {
  const char *name;
  int count;
  const char *words[MAX_AXIS_TERMS]; /* that name each parameter */
  double ranges[MAX_AXIS_TERMS][2];
  km_parameter parameters[MAX_AXIS_TERMS];
  double rates[MAX_AXIS_TERMS];
} axis_flag;

/* Zero stands for a flag that was not given. */
typedef struct plane_flags {
  bool has_chi_n, has_f;
  double chi_n[2], f[2], asymmetry;
  const char *param_path;
  axis_flag axes[2];
  bool is_triangle;
  double least_fraction;
  int rows, scan_points;
  bool is_refused; /* make_plane has said what is wrong itself */
} plane_flags;

/* Without the white space at its ends. */
char *trim(char *text);

/* These say what is wrong and return false if the flags will not do. An axis points into its text.
 */
bool parse_range(const char *flag, const char *text, double range[2]);
bool parse_axis(const char *flag, char *text, axis_flag *axis);
bool check_plane(const plane_flags *plane);

/* Sets the options that depend on the plane, which point into it. */
km_status make_plane(km_context *context, plane_flags *plane, km_mixture **mixture,
                     km_diagram_options *options);

#endif
