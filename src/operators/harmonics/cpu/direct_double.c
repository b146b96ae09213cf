#define KM_REAL double
#include "operators/harmonics/cpu/direct.h"
