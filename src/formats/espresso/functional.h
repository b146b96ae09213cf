/* The names of functionals in UPF files and in input_dft. */
#ifndef KM_FORMATS_ESPRESSO_FUNCTIONAL_H
#define KM_FORMATS_ESPRESSO_FUNCTIONAL_H

#include "kmatter/dft.h"

/* Takes a short name, such as PBE, or a list of parts, such as SLA PW PBX PBC. */
km_status km_functional_parse(km_context *context, const char *words, km_functional *functional);

const char *km_functional_name(km_functional functional);

#endif
