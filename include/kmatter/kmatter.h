/* The whole C interface of kmatter. */
#ifndef KMATTER_KMATTER_H
#define KMATTER_KMATTER_H

#include "kmatter/augmentation.h"
#include "kmatter/base.h"
#include "kmatter/batch.h"
#include "kmatter/buffer.h"
#include "kmatter/coefficients.h"
#include "kmatter/context.h"
#include "kmatter/crystal.h"
#include "kmatter/deform.h"
#include "kmatter/dft.h"
#include "kmatter/diagram.h"
#include "kmatter/espresso.h"
#include "kmatter/field.h"
#include "kmatter/fts.h"
#include "kmatter/harmonics.h"
#include "kmatter/laue.h"
#include "kmatter/limits.h"
#include "kmatter/matrix.h"
#include "kmatter/mixture.h"
#include "kmatter/orientations.h"
#include "kmatter/phase.h"
#include "kmatter/propagator.h"
#include "kmatter/pscf.h"
#include "kmatter/radial.h"
#include "kmatter/scft.h"
#include "kmatter/taylor.h"
#include "kmatter/texture.h"
#include "kmatter/texture_job.h"
#include "kmatter/wave_list.h"

#endif
