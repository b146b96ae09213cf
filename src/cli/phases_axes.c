#include "phases_axes.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double scan_spacing = 0.05; /* in f */
static const double f_tolerance = 4e-4;

char *trim(char *text) {
  size_t length = strlen(text);
  while (length > 0 && isspace((unsigned char)text[length - 1])) {
    text[--length] = '\0';
  }
  return text + strspn(text, " \t\r\n");
}

bool parse_range(const char *flag, const char *text, double range[2]) {
  char *end = NULL;
  range[0] = range[1] = strtod(text, &end);
  bool is_whole = end != text;
  end += strspn(end, " ");
  if (*end == ':') {
    const char *second = end + 1;
    range[1] = strtod(second, &end);
    is_whole &= end != second;
  }
  if (!is_whole || *end != '\0' || !isfinite(range[1] - range[0])) {
    complain("%s has '%s'; give a number, or a range such as 0.2:0.5", flag, text);
    return false;
  }
  return true;
}

bool parse_axis(const char *flag, char *text, axis_flag *axis) {
  *axis = (axis_flag){0};
  if (strcspn(text, ":") < strcspn(text, "=") && strchr(text, '=') != NULL) {
    axis->name = trim(strsep(&text, ":"));
  }
  for (char *term; (term = strsep(&text, ",")) != NULL; axis->count++) {
    if (strchr(term, '=') == NULL || axis->count == MAX_AXIS_TERMS) {
      complain("%s has '%s'; give up to %d parameters with their ranges, as in 'chi 0 1 = 10:30'",
               flag, trim(term), MAX_AXIS_TERMS);
      return false;
    }
    axis->words[axis->count] = trim(strsep(&term, "="));
    if (!parse_range(flag, trim(term), axis->ranges[axis->count])) {
      return false;
    }
  }
  for (int term = 1; term < axis->count && axis->ranges[0][0] == axis->ranges[0][1]; term++) {
    if (axis->ranges[term][0] != axis->ranges[term][1]) {
      complain("%s takes its coordinate from its first parameter; put one with a range first",
               flag);
      return false;
    }
  }
  return true;
}

static const char *find_fault(const plane_flags *plane) {
  const bool has_x = plane->axes[0].count > 0;
  const bool has_y = plane->axes[1].count > 0;
  if (plane->least_fraction > 0 && (!plane->is_triangle || has_x || plane->least_fraction > 0.33)) {
    return "--least-fraction goes with --triangle and no --x, and is at most 0.33";
  }
  if (plane->param_path != NULL) {
    if (plane->has_chi_n || plane->has_f || plane->asymmetry > 0) {
      return "--chiN, --f and --asymmetry describe a diblock; with -p, give the axes by --x and "
             "--y";
    }
    return has_x || (plane->is_triangle && !has_y)
               ? NULL
               : "--x is missing; give an axis, as in --x 'chi 0 1 = 10:30', or --triangle alone";
  }
  if (has_x || has_y || plane->is_triangle) {
    return "-p is missing; --x, --y and --triangle move the mixture of a parameter file";
  }
  if (!plane->has_chi_n || !plane->has_f) {
    return "give both --chiN and --f, as in: kmatter phases --chiN 10:40 --f 0.1:0.5";
  }
  if (plane->chi_n[0] == plane->chi_n[1] && plane->f[0] == plane->f[1]) {
    return "neither --chiN nor --f is a range; give one, or solve one state by kmatter scft "
           "--phase";
  }
  if (fmin(plane->f[0], plane->f[1]) <= 0 || fmax(plane->f[0], plane->f[1]) >= 1) {
    return "--f reaches 0 or 1, where a block vanishes; keep it between them";
  }
  return fmin(plane->chi_n[0], plane->chi_n[1]) < 0 ? "--chiN is negative; give 0 or more" : NULL;
}

bool check_plane(const plane_flags *plane) {
  const char *fault = find_fault(plane);
  if (fault != NULL) {
    complain("%s", fault);
  }
  return fault == NULL;
}

static km_diagram_axis axis_of(const axis_flag *flag, const char *name, double from, double to) {
  return (km_diagram_axis){name, from, to, flag->count, flag->parameters, flag->rates};
}

/* One block of polymer 0 grows at the cost of block 1. */
static axis_flag block_axis(int block, double length) {
  return (axis_flag){
      .count = 2,
      .parameters = {{KM_PARAMETER_BLOCK_LENGTH, {0, block}}, {KM_PARAMETER_BLOCK_LENGTH, {0, 1}}},
      .rates = {length, -length}};
}

static km_status make_diblock(km_context *context, plane_flags *plane, km_mixture **mixture,
                              km_diagram_options *options) {
  plane->axes[0] = block_axis(0, 1);
  plane->axes[1] =
      (axis_flag){.count = 1, .parameters = {{KM_PARAMETER_CHI, {0, 1}}}, .rates = {1}};
  const km_diagram_axis f =
      axis_of(&plane->axes[0], "f", fmin(plane->f[0], plane->f[1]), fmax(plane->f[0], plane->f[1]));
  const km_diagram_axis chi_n =
      axis_of(&plane->axes[1], "chiN", fmin(plane->chi_n[0], plane->chi_n[1]),
              fmax(plane->chi_n[0], plane->chi_n[1]));
  const bool is_along_f = f.from != f.to;
  options->x = is_along_f ? f : chi_n;
  options->y = is_along_f ? chi_n : f;
  if (is_along_f) {
    options->rows = (int)fmin(1000, ceil(chi_n.to - chi_n.from - 1e-9) + 1);
    options->scan_points = (int)fmax(3, ceil((f.to - f.from) / scan_spacing - 1e-9) + 1);
    options->tolerance =
        options->tolerance > 0 ? options->tolerance : fmin(f_tolerance, (f.to - f.from) / 20);
  }
  return km_mixture_create_diblock(context, f.from, chi_n.from,
                                   plane->asymmetry > 0 ? plane->asymmetry : 1, mixture);
}

static km_status make_triangle(plane_flags *plane, km_mixture *mixture,
                               km_diagram_options *options) {
  double length = 0;
  int blocks = 0;
  for (double own = 0;
       km_mixture_get(mixture, (km_parameter){KM_PARAMETER_BLOCK_LENGTH, {0, blocks}}, &own) ==
       KM_OK;
       blocks++) {
    length += own;
  }
  if (blocks != 3) {
    complain("%s: the first polymer has %d blocks; --triangle needs three, or else --x and --y",
             plane->param_path, blocks);
    plane->is_refused = true;
    return KM_ERROR_INPUT;
  }
  const double least = plane->least_fraction > 0 ? plane->least_fraction : 0.1;
  plane->axes[0] = block_axis(0, length);
  plane->axes[1] = block_axis(2, length);
  options->x = axis_of(&plane->axes[0], "fA", least, 1 - 2 * least);
  options->y = axis_of(&plane->axes[1], "fC", least, 1 - 2 * least);
  km_status status = KM_OK;
  for (int block = 0; block < 3 && status == KM_OK; block++) {
    status = km_mixture_set(mixture, (km_parameter){KM_PARAMETER_BLOCK_LENGTH, {0, block}},
                            length * (block == 1 ? 1 - 2 * least : least));
  }
  return status;
}

/* The coordinate is the value of the first parameter, and rises. */
static km_status make_axis(km_context *context, axis_flag *flag, km_mixture *mixture,
                           km_diagram_axis *axis) {
  const int first = flag->ranges[0][0] > flag->ranges[0][1];
  const double width = fabs(flag->ranges[0][1] - flag->ranges[0][0]);
  km_status status = KM_OK;
  for (int term = 0; term < flag->count && status == KM_OK; term++) {
    const double *range = flag->ranges[term];
    flag->rates[term] = width == 0 ? 0 : (range[1 - first] - range[first]) / width;
    status = km_parameter_parse(context, flag->words[term], &flag->parameters[term]);
    status =
        status != KM_OK ? status : km_mixture_set(mixture, flag->parameters[term], range[first]);
  }
  *axis = axis_of(flag, flag->name != NULL ? flag->name : flag->words[0], flag->ranges[0][first],
                  flag->ranges[0][1 - first]);
  return status;
}

static km_status make_axes(km_context *context, plane_flags *plane, km_mixture *mixture,
                           km_diagram_options *options) {
  const axis_flag *x = &plane->axes[0];
  km_status status = make_axis(context, &plane->axes[0], mixture, &options->x);
  status = status != KM_OK ? status : make_axis(context, &plane->axes[1], mixture, &options->y);
  for (int term = 0; term < x->count && status == KM_OK; term++) {
    double start = 0;
    status = km_mixture_get(mixture, x->parameters[term], &start);
    if (status == KM_OK && start != x->ranges[term][x->ranges[0][0] > x->ranges[0][1]]) {
      complain("%s is given two first values; name it once on an axis, and start it alike on both",
               x->words[term]);
      plane->is_refused = true;
      return KM_ERROR_INPUT;
    }
  }
  return status;
}

km_status make_plane(km_context *context, plane_flags *plane, km_mixture **mixture,
                     km_diagram_options *options) {
  km_status status = plane->param_path == NULL
                         ? make_diblock(context, plane, mixture, options)
                         : km_mixture_read(context, plane->param_path, mixture);
  if (status == KM_OK && plane->param_path != NULL) {
    status = plane->axes[0].count == 0 ? make_triangle(plane, *mixture, options)
                                       : make_axes(context, plane, *mixture, options);
  }
  if (status == KM_OK && plane->rows > 1 && options->y.from == options->y.to) {
    complain("--rows needs a range in both axes; for more points along a line, give --scan");
    plane->is_refused = true;
    return KM_ERROR_INPUT;
  }
  options->is_triangle = plane->is_triangle;
  options->rows = plane->rows > 0 ? plane->rows : options->rows;
  options->scan_points = plane->scan_points > 0 ? plane->scan_points : options->scan_points;
  return status;
}
