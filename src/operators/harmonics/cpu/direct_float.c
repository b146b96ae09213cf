#define KM_REAL float
#include "operators/harmonics/cpu/direct.h"
