/* The orbits of every group, against its operations applied to each point of the mesh. */
#include "crystal/orbits.h"

#include "core/arithmetic.h"
#include "crystal/cell.h"
#include "crystal/group.h"
#include "geometry.h"

/* Gives the lowest index among a point's images, and counts the operations that leave it alone. */
static int64_t lowest_image(const km_group *group, const int32_t size[3], int32_t index,
                            int *fixing) {
  int32_t at[3];
  km_unravel(size, index, at);
  int64_t lowest = index;
  *fixing = 0;
  for (const km_symmetry *own = group->operations; own < group->operations + group->order; own++) {
    int64_t image = 0;
    for (int a = 0; a < 3; a++) {
      int64_t sum = own->translation[a] * size[a] / own->denominator;
      for (int b = 0; b < 3; b++) {
        sum += own->rotation[a][b] * size[a] * at[b] / size[b];
      }
      image = image * size[a] + km_wrap(sum, size[a]);
    }
    lowest = km_min(lowest, image);
    *fixing += image == index;
  }
  return lowest;
}

static void check_orbits(const km_group *group, const km_mesh *mesh) {
  KM_SCOPED_POOL(pool, test_context);
  km_orbits orbits;
  assert_ok(km_orbits_build(&pool, group, mesh, &orbits));
  int64_t count = 0;
  for (int32_t index = 0; group->order > 1 && index < orbits.points; index++) {
    int fixing = 0;
    km_mesh_point point;
    km_unravel(orbits.size, index, point.at);
    const int64_t lowest = lowest_image(group, orbits.size, index, &fixing);
    const int64_t orbit = km_orbit_at(&orbits, point);
    assert_int_equal(orbits.first[orbit], lowest);
    assert_int_equal(orbits.members[orbit] * fixing, group->order);
    if (lowest == index) {
      assert_int_equal(orbit, count++);
    }
  }
  assert_int_equal(orbits.count, group->order > 1 ? count : orbits.points);
}

static void every_group_has_its_orbits_at_any_origin(void **state) {
  (void)state;
  static const int origins[][3] = {{0, 0, 0}, {3, 6, 0}, {4, 0, 8}};
  uint64_t seed = 1;
  for (int dimension = 1; dimension <= 3; dimension++) {
    char name[32];
    for (int entry = -1; km_group_next(dimension, &entry, name);) {
      for (size_t i = 0; i < sizeof origins / sizeof *origins; i++) {
        km_group *group = moved_group(test_context, dimension, name, origins[i]);
        km_mesh mesh = {.dimension = dimension};
        for (int a = 0; a < dimension; a++) {
          mesh.size[a] = (int64_t)(5 + 4 * test_random(&seed));
        }
        mesh = km_group_fit_mesh(group, &mesh);
        check_orbits(group, &mesh);
        km_group_destroy(group);
      }
    }
  }
}

TEST_MAIN(cmocka_unit_test(every_group_has_its_orbits_at_any_origin))
