/* Space groups as sets of operations x -> R x + t, in fractions of the cell's edges. This file
 * closes a set of generators into a group, and tests which meshes and cells have its symmetry. */
#include "crystal/group.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "crystal/cell.h"
#include "numeric/axis.h"
#include "numeric/three.h"

/* A cell fits if no operation changes its metric by more than this fraction, which lets an angle
 * be typed with seven digits. */
#define CELL_TOLERANCE 1e-6

enum {
  LARGEST_SIZE = 1 << 20,
  LARGEST_ENTRY = 1000 /* a rotation with a larger entry is assumed to have infinite order */
};

static int64_t common_divisor(int64_t a, int64_t b) {
  return b == 0 ? llabs(a) : common_divisor(b, a % b);
}

static int64_t common_multiple(int64_t a, int64_t b) {
  return a / km_max(common_divisor(a, b), 1) * b;
}

static void reduce_fractions(km_group *group) {
  int divisor = group->operations[0].denominator;
  for (int64_t i = 0; i < group->order; i++) {
    for (int axis = 0; axis < 3; axis++) {
      divisor = (int)common_divisor(divisor, group->operations[i].translation[axis]);
    }
  }
  for (int64_t i = 0; i < group->order && divisor > 1; i++) {
    group->operations[i].denominator /= divisor;
    for (int axis = 0; axis < 3; axis++) {
      group->operations[i].translation[axis] /= divisor;
    }
  }
}

km_status km_group_adopt(km_context *context, int dimension, const char *name, int64_t order,
                         const km_symmetry *operations, km_group **group) {
  const size_t bytes = (size_t)order * sizeof *operations;
  KM_ALLOCATE(*group, km_new_object(context, sizeof **group + bytes + strlen(name) + 1));
  (*group)->dimension = dimension;
  (*group)->order = order;
  (*group)->name = memcpy((*group)->operations + order, name, strlen(name) + 1);
  memcpy((*group)->operations, operations, bytes);
  reduce_fractions(*group);
  return KM_OK;
}

void km_group_destroy(km_group *group) {
  free(group);
}

const char *km_group_name(const km_group *group) {
  return group->name;
}

int64_t km_group_order(const km_group *group) {
  return group->order;
}

const km_symmetry *km_group_operations(const km_group *group) {
  return group->operations;
}

/* Gives the operation that applies b and then a. */
static km_symmetry compose(const km_symmetry *a, const km_symmetry *b) {
  km_symmetry result = {.denominator = a->denominator};
  for (int i = 0; i < 3; i++) {
    int translation = a->translation[i];
    for (int k = 0; k < 3; k++) {
      translation += a->rotation[i][k] * b->translation[k];
      for (int j = 0; j < 3; j++) {
        result.rotation[i][j] += a->rotation[i][k] * b->rotation[k][j];
      }
    }
    result.translation[i] = (int)km_wrap(translation, a->denominator);
  }
  return result;
}

static bool is_rotation(const km_symmetry *operation) {
  double matrix[3][3];
  for (int i = 0; i < 9; i++) {
    const int entry = operation->rotation[i / 3][i % 3];
    matrix[i / 3][i % 3] = entry;
    if (llabs(entry) > LARGEST_ENTRY) {
      return false;
    }
  }
  return fabs(km_determinant3(matrix)) == 1;
}

/* The elements found so far, while a set of generators is being closed. */
typedef struct closure {
  km_context *context;
  const char *name;
  km_symmetry *elements;
  int order, rotations;
  /* A generator is kept only if it is new, and then at least doubles the order, so 16 suffice. */
  km_symmetry generators[16];
  int generator_count;
} closure;

static km_status include(closure *group, const km_symmetry *operation) {
  bool is_new_rotation = true;
  for (int i = 0; i < group->order; i++) {
    const km_symmetry *known = &group->elements[i];
    if (memcmp(known->rotation, operation->rotation, sizeof known->rotation) == 0) {
      if (memcmp(known->translation, operation->translation, sizeof known->translation) == 0) {
        return KM_OK;
      }
      is_new_rotation = false;
    }
  }
  group->rotations += is_new_rotation;
  KM_REQUIRE(group->context, group->rotations <= KM_MAX_ROTATIONS && is_rotation(operation),
             "the rotations of group %s generate no finite group; check their matrices",
             group->name);
  KM_REQUIRE(group->context, group->order < KM_MAX_GROUP_ORDER,
             "group %s has more than %d operations; check its translations, or use a smaller cell",
             group->name, KM_MAX_GROUP_ORDER);
  group->elements[group->order++] = *operation;
  return KM_OK;
}

static km_status add_generator(closure *group, const km_symmetry *generator) {
  const int before = group->order;
  KM_TRY(include(group, generator));
  if (group->order == before) {
    return KM_OK;
  }
  group->generators[group->generator_count++] = *generator;
  for (int i = 0; i < group->order; i++) {
    for (int j = 0; j < group->generator_count; j++) {
      const km_symmetry next = compose(&group->elements[i], &group->generators[j]);
      KM_TRY(include(group, &next));
    }
  }
  return KM_OK;
}

/* Rewrites an operation with the group's denominator, and as the identity on unused axes. */
static km_symmetry standard_form(const km_symmetry *given, int dimension, int denominator) {
  km_symmetry result = {.rotation = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, .denominator = denominator};
  for (int i = 0; i < dimension; i++) {
    memcpy(result.rotation[i], given->rotation[i], (size_t)dimension * sizeof(int));
    result.translation[i] = (int)km_wrap(
        (int64_t)given->translation[i] * denominator / given->denominator, denominator);
  }
  return result;
}

km_status km_group_generate(km_context *context, int dimension, const char *name, int64_t count,
                            const km_symmetry *operations, km_group **group) {
  KM_REQUIRE(context, group != NULL, "the place for the group is NULL; pass one");
  *group = NULL;
  KM_REQUIRE(context, dimension >= 1 && dimension <= 3, "the dimension is %d; give 1, 2 or 3",
             dimension);
  KM_REQUIRE(context, name != NULL, "the group's name is NULL; pass one");
  KM_REQUIRE(context, count == 0 || (count > 0 && operations != NULL),
             "group %s has a count of %lld and no operations to match; pass both", name,
             (long long)count);
  KM_SCOPED_POOL(pool, context);
  closure grown = {.context = context, .name = name};
  KM_HOST_ARRAY(&pool, grown.elements, KM_MAX_GROUP_ORDER);
  int64_t denominator = 1;
  for (int64_t i = 0; i < count; i++) {
    KM_REQUIRE(context, operations[i].denominator > 0,
               "operation %lld of group %s has denominator %d; give a positive one", (long long)i,
               name, operations[i].denominator);
    denominator = common_multiple(denominator, operations[i].denominator);
    KM_REQUIRE(context, denominator <= KM_MAX_DENOMINATOR,
               "the translations of group %s have a common denominator above %d; choose an origin "
               "that gives simpler fractions",
               name, KM_MAX_DENOMINATOR);
  }
  const km_symmetry identity = standard_form(NULL, 0, (int)denominator);
  KM_TRY(include(&grown, &identity));
  for (int64_t i = 0; i < count; i++) {
    const km_symmetry generator = standard_form(&operations[i], dimension, (int)denominator);
    KM_REQUIRE(context, is_rotation(&generator),
               "the matrix of operation %lld of group %s is no rotation; give small whole numbers "
               "with determinant 1 or -1",
               (long long)i, name);
    KM_TRY(add_generator(&grown, &generator));
  }
  return km_group_adopt(context, dimension, name, grown.order, grown.elements, group);
}

/* Point i goes to the point with indices N_a (sum_b R_ab i_b / N_b + t_a), which must be whole. */
bool km_group_fits_mesh(const km_group *group, const km_mesh *mesh) {
  bool fits = mesh->dimension == group->dimension;
  for (int64_t i = 0; fits && i < group->order; i++) {
    const km_symmetry *operation = &group->operations[i];
    for (int a = 0; a < group->dimension; a++) {
      fits = fits && mesh->size[a] * operation->translation[a] % operation->denominator == 0;
      for (int b = 0; b < group->dimension; b++) {
        fits = fits && mesh->size[b] > 0 &&
               mesh->size[a] * operation->rotation[a][b] % mesh->size[b] == 0;
      }
    }
  }
  return fits;
}

/* The sizes must be equal along axes that the group mixes, and be multiples of `step`, which the
 * translations set. */
km_mesh km_group_fit_mesh(const km_group *group, const km_mesh *mesh) {
  km_mesh next = {mesh->dimension, {mesh->size[0], km_mesh_size(mesh, 1), km_mesh_size(mesh, 2)}};
  int64_t step[3] = {1, 1, 1};
  for (int pass = 0; pass < 3; pass++) { /* one axis may constrain another through a third */
    for (int64_t i = 0; i < group->order; i++) {
      const km_symmetry *operation = &group->operations[i];
      for (int a = 0; a < group->dimension; a++) {
        const int64_t divisor = common_divisor(operation->denominator, operation->translation[a]);
        step[a] = common_multiple(step[a], operation->denominator / divisor);
        for (int b = 0; b < group->dimension; b++) {
          if (operation->rotation[a][b] != 0) {
            step[a] = step[b] = common_multiple(step[a], step[b]);
            next.size[a] = next.size[b] = km_max(next.size[a], next.size[b]);
          }
        }
      }
    }
  }
  for (int a = 0; a < 3; a++) {
    next.size[a] = km_round_up(km_max(next.size[a], 1), km_max(step[a], 1));
  }
  return next;
}

/* Gives the first multiple n x `step` from `least` on for which n has no prime factor above 7. */
static int64_t smooth_size(double least, int64_t step) {
  int64_t count = (int64_t)ceil(fmin(least, LARGEST_SIZE) / (double)step);
  while (!km_has_primes_up_to(count, 7)) {
    count++;
  }
  return count * step;
}

km_mesh km_fitting_mesh(const km_group *group, const double least[3]) {
  km_mesh mesh = {.dimension = group->dimension};
  for (int64_t step = 2; step <= 2L * km_group_operations(group)->denominator; step += 2) {
    for (int a = 0; a < 3 && a < mesh.dimension; a++) {
      mesh.size[a] = smooth_size(fmax(8, least[a] - 1e-6), step);
    }
    if (km_group_fits_mesh(group, &mesh)) {
      break;
    }
  }
  return mesh;
}

km_mesh km_finer_mesh(const km_group *group, const km_mesh *mesh, double growth) {
  double least[3];
  for (int a = 0; a < 3; a++) {
    least[a] = growth * (double)km_mesh_size(mesh, a);
  }
  return km_fitting_mesh(group, least);
}

km_status km_group_check_mesh(km_context *context, const km_group *group, const km_mesh *mesh) {
  const int dimension = group->dimension;
  KM_REQUIRE(context, mesh->dimension == dimension,
             "the mesh is %dD but group %s is %dD; use a group of the mesh's dimension",
             mesh->dimension, group->name, dimension);
  if (km_group_fits_mesh(group, mesh)) {
    return KM_OK;
  }
  const km_mesh steps = km_group_fit_mesh(group, &(km_mesh){dimension, {1, 1, 1}});
  const km_mesh next = km_group_fit_mesh(group, mesh);
  return KM_FAIL(context, KM_ERROR_INPUT,
                 "mesh %s does not fit group %s, which needs multiples of %s and equal sizes along "
                 "axes that it exchanges; use mesh %s",
                 km_mesh_show(mesh).text, group->name, km_mesh_show(&steps).text,
                 km_mesh_show(&next).text);
}

/* Whether R g R^T = g. */
static bool keeps_metric(const km_symmetry *operation, const km_metric *metric) {
  bool keeps = true;
  for (int a = 0; a < 3; a++) {
    const int *row = operation->rotation[a];
    const double turned[3] = {row[0], row[1], row[2]};
    const double product[3] = {km_dot3(metric->g[0], turned), km_dot3(metric->g[1], turned),
                               km_dot3(metric->g[2], turned)};
    for (int b = 0; b <= a; b++) {
      row = operation->rotation[b];
      const double change =
          product[0] * row[0] + product[1] * row[1] + product[2] * row[2] - metric->g[a][b];
      keeps &=
          change == 0 || fabs(change) <= CELL_TOLERANCE * sqrt(metric->g[a][a] * metric->g[b][b]);
    }
  }
  return keeps;
}

static bool fits_cell(const km_group *group, const km_cell *cell) {
  const km_metric metric = km_cell_metric(cell);
  bool fits = km_lattice_dimension(cell->lattice) == group->dimension;
  for (int64_t i = 0; fits && i < group->order; i++) {
    fits = keeps_metric(&group->operations[i], &metric);
  }
  return fits;
}

/* Tries generic parameters, which have no accidental symmetry. */
bool km_group_fits_lattice(const km_group *group, km_lattice lattice) {
  return fits_cell(group, &(km_cell){lattice, {1.1, 1.3, 1.7, 0.7, 0.4, 1.2}});
}

km_lattice km_group_lattice(const km_group *group) {
  int fitting = KM_LATTICE_COUNT;
  for (int lattice = 0; lattice < KM_LATTICE_COUNT; lattice++) {
    fitting = km_group_fits_lattice(group, (km_lattice)lattice) ? lattice : fitting;
  }
  return (km_lattice)fitting;
}

km_status km_group_check_cell(km_context *context, const km_group *group, const km_cell *cell) {
  KM_TRY(km_cell_check(context, cell));
  if (fits_cell(group, cell)) {
    return KM_OK;
  }
  const char *fitting = km_lattice_name(km_group_lattice(group));
  return KM_FAIL(context, KM_ERROR_INPUT,
                 "this %dD %s cell lacks the symmetry of the %dD group %s; use another group, or "
                 "the lattice %s",
                 km_lattice_dimension(cell->lattice), km_lattice_name(cell->lattice),
                 group->dimension, group->name,
                 fitting != NULL ? fitting : "that has the group's symmetry");
}
