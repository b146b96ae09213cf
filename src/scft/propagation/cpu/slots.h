/* A layout of the exact integrator's step that moves few cache lines between the CPU's cores.
 *
 * A cache line from another core costs as much as a hundred multiplications, and an index table
 * uses only one or two of its values. So each tile of lines gets its own array of slots, with one
 * for each value that the recurrence reads from it, in the order of their orbits. The recurrence
 * leaves the next vector in the same slots, and the tile reads it from there. Each core then needs
 * only whole cache lines from the others. No arithmetic changes, so neither does any bit. */
#ifndef KM_SCFT_PROPAGATION_CPU_SLOTS_H
#define KM_SCFT_PROPAGATION_CPU_SLOTS_H

#include "core/memory.h"
#include "scft/propagation/program.h"

/* Rewrites the tables of a step in double precision, if all of its passes are split. */
km_status km_lay_out_slots(km_pool *pool, km_program *step);

#endif
