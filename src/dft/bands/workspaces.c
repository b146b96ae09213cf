/* The eigensolver's workspaces: how many there are, what they hold, and how threads share the
 * blocks of bands among them. */
#include <stdatomic.h>

#include "dft/bands/storage.h"

enum {
  SMALL_SEARCH = 24, /* an eigenproblem of this size costs next to nothing */
  LEAST_SPARES = 3,
  BANDS_PER_SPARE = 16,
  ALIGNMENT = 256
};

static void *carve(char *memory, int64_t *bytes, int64_t doubles) {
  void *start = memory == NULL ? NULL : memory + *bytes;
  *bytes += km_round_up(doubles * (int64_t)sizeof(double), ALIGNMENT);
  return start;
}

static int64_t sum_count(const km_band_sizes *sizes) {
  return km_max((int64_t)sizes->atoms * KM_ATOM_SUMS, sizes->extent.waves);
}

/* Points a workspace's arrays into `memory`, and returns the bytes needed. NULL only counts. */
static int64_t lay_out(const km_band_sizes *sizes, char *memory, km_band_workspace *work) {
  const int64_t wavefunction = 2 * sizes->extent.stride;
  const int64_t projection = (int64_t)sizes->width * sizes->projectors;
  const int64_t combination = (int64_t)sizes->width * sizes->capacity;
  const int64_t sought = sizes->bands + sizes->spares;
  int64_t bytes = 0;
  work->projectors = carve(memory, &bytes, sizes->projectors * wavefunction);
  work->shapes = carve(memory, &bytes, 4 * sizes->extent.stride * sizes->functions);
  work->basis = carve(memory, &bytes, sizes->capacity * wavefunction);
  work->images = carve(memory, &bytes, sizes->capacity * wavefunction);
  work->projections = carve(memory, &bytes, sizes->capacity * projection);
  work->coupled = carve(memory, &bytes, sizes->capacity * projection);
  work->spare_waves = carve(memory, &bytes, sizes->spares * wavefunction);
  work->spare_projections = carve(memory, &bytes, sizes->spares * projection);
  work->combined = carve(memory, &bytes, sought * projection);
  work->h = carve(memory, &bytes, sizes->capacity * combination);
  work->s = carve(memory, &bytes, sizes->capacity * combination);
  work->pencil = carve(memory, &bytes, 2 * combination * sizes->capacity);
  work->vectors = carve(memory, &bytes, sizes->capacity * combination);
  work->chosen = carve(memory, &bytes, sought * combination);
  work->scaled = carve(memory, &bytes, sought * combination);
  work->band_values = carve(memory, &bytes, 2 * sought);
  work->band_kinetic = carve(memory, &bytes, sought);
  work->sums = carve(memory, &bytes, sum_count(sizes));
  work->density = carve(memory, &bytes, sizes->spins * sizes->arranged);
  work->scratch = carve(memory, &bytes, sizes->batch * sizes->scratch);
  return bytes;
}

static int64_t workspace_bytes(const km_band_sizes *sizes) {
  km_band_workspace work;
  return lay_out(sizes, NULL, &work) + km_dense_bytes(sizes->width == 2, sizes->capacity);
}

static void count_functions(const km_atoms *atoms, km_band_sizes *sizes) {
  for (int64_t atom = 0; atom < atoms->count; atom++) {
    const km_pseudo *pseudo = atoms->pseudos[atoms->kind[atom]];
    const int projectors = km_projector_count(pseudo);
    int orbitals = 0;
    for (int n = 0; n < pseudo->orbitals; n++) {
      orbitals += pseudo->orbital_occupations[n] >= 0 ? 2 * pseudo->orbital_momenta[n] + 1 : 0;
    }
    sizes->projectors += projectors;
    sizes->orbitals += orbitals;
    sizes->functions = (int)km_max(sizes->functions, km_max(projectors, orbitals));
    sizes->pairs += (int64_t)sizes->spins * km_pair_count(pseudo);
  }
}

/* Chooses how many k-point blocks are solved at once, and how many FFTs each runs in a batch. */
static void share_work(const km_band_limits *limits, int threads, int64_t blocks,
                       km_band_sizes *sizes) {
  const int64_t fitting = limits->batch_bytes / km_max(sizes->scratch * (int64_t)sizeof(double), 1);
  sizes->batch = (int)km_max(km_min(fitting, sizes->bands), 1);
  /* Threads that share one small k-point mostly wait for each other, so each gets its own. */
  const int64_t bytes = workspace_bytes(sizes);
  const bool takes_blocks = bytes < limits->threaded_bytes / (blocks >= threads ? 1 : 8);
  const int64_t most = km_min(limits->all_bytes / bytes, limits->workspaces);
  sizes->workspaces = takes_blocks ? (int)km_max(km_min(km_min(most, threads), blocks), 1) : 1;
  if (limits->batch_bytes == 0 && sizes->workspaces == 1) {
    sizes->batch = threads;
  }
}

km_band_sizes km_band_sizes_find(const km_context *context, const km_bands_shape *shape) {
  const km_bands_kernels *kernels = KM_KERNELS(context, bands);
  const int64_t all = shape->kpoints->count;
  const int64_t first =
      km_divide_up(km_context_rank(context) * all, km_context_rank_count(context));
  const int64_t end =
      km_divide_up((km_context_rank(context) + 1) * all, km_context_rank_count(context));
  km_band_sizes sizes = {.spins = shape->spins,
                         .bands = (int)shape->bands,
                         .first_kpoint = first,
                         .kpoints = end - first,
                         .levels = shape->spins * all * shape->bands,
                         .width = shape->kpoints->is_gamma_only ? 1 : 2,
                         .atoms = (int)shape->atoms->count};
  count_functions(shape->atoms, &sizes);
  const double search = kernels->limits.search_vectors;
  sizes.spares = LEAST_SPARES + sizes.bands / BANDS_PER_SPARE;
  sizes.capacity = (int)fmax(fmax(search * sizes.bands, 2 * (sizes.bands + sizes.spares)),
                             fmax(SMALL_SEARCH, sizes.orbitals));
  for (int64_t k = first; k < end; k++) {
    const km_wave_extent extent = km_wave_set_extent(shape, k, kernels->lanes);
    sizes.extent.waves = km_max(sizes.extent.waves, extent.waves);
    sizes.extent.stride = km_max(sizes.extent.stride, extent.stride);
    sizes.extent.tiles = (int)km_max(sizes.extent.tiles, extent.tiles);
    sizes.extent.sheets = (int)km_max(sizes.extent.sheets, extent.sheets);
    sizes.all_waves += extent.stride;
  }
  sizes.mesh = (km_band_mesh){.lanes = kernels->lanes,
                              .groups = (int)km_divide_up(shape->mesh[0], kernels->lanes)};
  for (int axis = 0; axis < 3; axis++) {
    sizes.mesh.axes[axis].size = (int)shape->mesh[axis];
  }
  sizes.arranged = (int64_t)sizes.mesh.groups * kernels->lanes * shape->mesh[1] * shape->mesh[2];
  sizes.scratch = kernels->scratch_size(&sizes.mesh, sizes.extent);
  share_work(&kernels->limits, context->threads, shape->spins * sizes.kpoints, &sizes);
  return sizes;
}

int64_t km_bands_estimate_bytes(const km_context *context, const km_bands_shape *shape) {
  const km_band_sizes sizes = km_band_sizes_find(context, shape);
  const int64_t band = 2 * sizes.all_waves + sizes.kpoints * sizes.projectors * sizes.width;
  const int64_t doubles = sizes.spins * (sizes.bands * band + sizes.arranged) + sizes.levels;
  return doubles * (int64_t)sizeof(double) + KM_WAVE_TABLE_BYTES * sizes.all_waves +
         sizes.workspaces * workspace_bytes(&sizes);
}

km_status km_band_workspaces_create(km_bands *bands) {
  km_pool *pool = &bands->pool;
  const km_band_sizes *sizes = &bands->sizes;
  KM_HOST_ARRAY(pool, bands->workspaces, sizes->workspaces);
  for (int d = 0; d < sizes->workspaces; d++) {
    km_band_workspace *work = &bands->workspaces[d];
    char *memory = NULL;
    KM_DEVICE_ARRAY(pool, memory, lay_out(sizes, NULL, work));
    lay_out(sizes, memory, work);
    /* Matrix products also add to the unused lower triangles of h and s, so clear any NaN. */
    KM_TRY(km_device_zero(pool->context, work->h, (char *)work->pencil - (char *)work->h));
    KM_HOST_ARRAY(pool, work->host, km_max(sum_count(sizes), 3L * (sizes->bands + sizes->spares)));
    KM_TRY(km_dense_create(pool->context, sizes->width == 2, sizes->capacity, &work->dense));
  }
  return sizes->workspaces > 1
             ? km_worker_pool_create(pool->context, sizes->workspaces, false, &bands->workers)
             : KM_OK;
}

typedef struct round_of_blocks {
  km_bands *bands;
  bool is_ordered;
  km_kblock_task task;
  void *user;
  atomic_llong next, finished;
} round_of_blocks;

/* Reports progress, so that a long band structure can be watched and stopped. Rounds with
 * is_ordered only sum over solved bands, and are too short to need it. */
static km_status report(km_context *context, const round_of_blocks *round) {
  return round->is_ordered ? KM_OK
                           : km_report_progress(context, "solving for bands", round->finished,
                                                km_kblock_count(round->bands));
}

static km_status report_for_workers(void *user, int64_t workspaces) {
  (void)workspaces;
  const round_of_blocks *round = user;
  return report(round->bands->pool.context, round);
}

static km_status run_worker(km_context *context, void *user, int64_t index) {
  round_of_blocks *round = user;
  km_bands *bands = round->bands;
  km_band_workspace *work = &bands->workspaces[index];
  work->context = context;
  for (int64_t b = index; b < km_kblock_count(bands);
       b = round->is_ordered ? b + bands->sizes.workspaces : atomic_fetch_add(&round->next, 1)) {
    KM_TRY(report(context, round));
    KM_TRY(round->task(bands, work, &bands->blocks[b], round->user));
    round->finished++;
  }
  return bands->workers != NULL ? km_context_synchronize(context) : KM_OK;
}

km_status km_for_each_kblock(km_bands *bands, bool is_ordered, km_kblock_task task, void *user) {
  km_context *context = bands->pool.context;
  round_of_blocks round = {bands, is_ordered, task, user, bands->sizes.workspaces, 0};
  const bool has_workers = bands->workers != NULL;
  KM_TRY(has_workers ? km_context_synchronize(context) : KM_OK);
  const int threads = km_dense_swap_threads(1);
  const km_status status =
      has_workers
          ? km_worker_pool_run(bands->workers, (km_task_counts){.large = bands->sizes.workspaces},
                               run_worker, NULL, report_for_workers, &round)
          : run_worker(context, &round, 0);
  km_dense_swap_threads(threads);
  return status;
}
