/* A diblock melt on a mesh of 6 by 4, small enough for thousands of steps in a test. */
#ifndef KM_TESTS_SIMULATION_MELT_H
#define KM_TESTS_SIMULATION_MELT_H

#include "pscf/program.h"

/* Writes `param`, with a Brownian simulator, an Einstein crystal and every analyzer; the fields
 * `w.rf` and `crystal.rf`; a trajectory `frames` of six frames; and these commands to `command`. */
void put_melt(const char *commands);

void use_monte_carlo(void);
/* Adds a ramp of these rows. */
void add_ramp(int count, const char *rows);

#endif
