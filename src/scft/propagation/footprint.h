/* Lower bounds on the memory of a problem, which are known before anything is built. They stop a
 * problem that cannot fit from being planned at all. The exact need comes from the plan. */
#ifndef KM_SCFT_PROPAGATION_FOOTPRINT_H
#define KM_SCFT_PROPAGATION_FOOTPRINT_H

#include "core/context.h"
#include "kmatter/fts.h"
#include "kmatter/scft.h"

enum {
  /* An iteration needs this many vectors, with the shortest history that it can run with. */
  KM_LEAST_VECTORS = 8 + 2 * 3
};

/* The least memory that a problem needs on the host and on the device, in bytes. */
typedef struct km_footprint {
  double host, device;
} km_footprint;

/* `order` is the space group's. A solver's footprint includes its basis unless `has_basis`. */
km_footprint km_basis_footprint(const km_mesh *mesh, int64_t order);
km_footprint km_scft_footprint(const km_mixture *mixture, const km_mesh *mesh, int64_t order,
                               bool has_basis, const km_scft_options *options);
km_footprint km_fts_footprint(const km_mixture *mixture, const km_mesh *mesh,
                              const km_fts_options *options);

/* Fails with KM_ERROR_MEMORY unless the host and the device have this much memory free. */
km_status km_footprint_check(km_context *context, km_footprint footprint);

/* Gives how many bytes of a kind of memory are free. Asking the system takes longer than a small
 * solve, so a recent answer is repeated if the caller's `need` is a tiny part of it. */
km_status km_available_for(km_context *context, const km_memory_kernels *memory, double need,
                           int64_t *bytes);

/* Calls km_basis_create, if the basis and this many fields on its mesh fit in memory. */
km_status km_footprint_create_basis(km_context *context, const km_group *group, const km_mesh *mesh,
                                    const km_cell *cell, int fields, km_basis **basis);

#endif
