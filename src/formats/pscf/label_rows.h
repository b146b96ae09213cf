/* How a row of a table of labels starts. */
#ifndef KM_FORMATS_PSCF_LABEL_ROWS_H
#define KM_FORMATS_PSCF_LABEL_ROWS_H

#include "formats/pscf/labels.h"

#define REQUIRED(text, kind) .name = (text), .type = KM_LABEL_##kind, .is_required = true
#define OPTIONAL(text, kind) .name = (text), .type = KM_LABEL_##kind

#endif
