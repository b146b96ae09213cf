/* PSCF's trajectory: a field file's header, then frames, each a line "i = step", the mesh and an
 * r-grid's rows. It is read a frame at a time, as it may be larger than memory. */
#ifndef KM_FORMATS_PSCF_TRAJECTORY_H
#define KM_FORMATS_PSCF_TRAJECTORY_H

#include "formats/pscf/field.h"

typedef struct km_pscf_trajectory {
  const km_pscf_param *param;
  FILE *stream;
  km_pscf_field_file file; /* its text is the present frame, and its field has the header's cell */
  FILE *frame;             /* gathers that text */
  size_t frame_bytes;
  char *line; /* the last one read */
  size_t line_room;
  int64_t lines;
  bool has_frame; /* `line` starts one */
} km_pscf_trajectory;

/* Reads the header. Close the trajectory even after a failure, and do not move it before. */
km_status km_pscf_open_trajectory(const km_pscf_param *param, const char *path,
                                  km_pscf_trajectory *trajectory);
void km_pscf_close_trajectory(km_pscf_trajectory *trajectory);

/* While `has_frame`: puts the next frame in file.field, with its values in the pool. With no pool
 * it only passes over the frame. */
km_status km_pscf_read_frame(km_pscf_trajectory *trajectory, km_pool *pool);

#endif
