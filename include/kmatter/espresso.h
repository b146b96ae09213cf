/* Quantum ESPRESSO's files: UPF pseudopotentials and pw.x inputs (docs/dft.md). */
#ifndef KMATTER_ESPRESSO_H
#define KMATTER_ESPRESSO_H

#include "kmatter/dft.h"

/* Reads a norm-conserving or ultrasoft pseudopotential in UPF version 1 or 2. PAW data sets and
 * those with spin-orbit terms give KM_ERROR_UNSUPPORTED. */
KM_API km_status km_pseudo_read(km_context *context, const char *path, km_pseudo **pseudo);
KM_API void km_pseudo_destroy(km_pseudo *pseudo);

/* The element's symbol, valid as long as the pseudopotential, and the electrons that it brings. */
KM_API const char *km_pseudo_element(const km_pseudo *pseudo);
KM_API double km_pseudo_valence(const km_pseudo *pseudo);

/* The functional that it was made for, or KM_ERROR_UNSUPPORTED if kmatter lacks that one. */
KM_API km_status km_pseudo_functional(const km_pseudo *pseudo, km_functional *functional);

#endif
