#include "plain.h"

#include <math.h>
#include <string.h>

typedef struct spectrum {
  long double re[PLAIN_POINTS], im[PLAIN_POINTS];
} spectrum;

/* Tries every image that could be shorter, since an index is G.edge / (2 pi). */
static void shorten(const plain_space *space, const geometry *shape, int32_t wave[3]) {
  int32_t first[3] = {0};
  int counts[3] = {1, 1, 1};
  for (int a = 0; a < 3; a++) {
    wave[a] -= 2 * wave[a] > space->size[a] ? space->size[a] : 0;
  }
  for (int a = 0; a < 3 && a < space->dimension; a++) {
    const long double *e = shape->edge[a];
    const long double most =
        sqrtl(plain_square(shape, wave) * (e[0] * e[0] + e[1] * e[1] + e[2] * e[2])) / (2 * M_PIl);
    const int reach = (int)(most / space->size[a]) + 1;
    first[a] = wave[a] - reach * space->size[a];
    counts[a] = 2 * reach + 1;
  }
  for (int i = 0; i < counts[0] * counts[1] * counts[2]; i++) {
    int32_t image[3];
    for (int a = 0, rest = i; a < 3; rest /= counts[a++]) {
      image[a] = first[a] + rest % counts[a] * space->size[a];
    }
    if (plain_square(shape, image) < plain_square(shape, wave)) {
      memcpy(wave, image, sizeof image);
    }
  }
}

const plain_space *plain_space_of(const km_mesh *mesh, const km_cell *cell) {
  static plain_space space;
  space.dimension = mesh->dimension;
  space.points = (int)mesh_points(mesh);
  space.parameters = km_lattice_parameter_count(cell->lattice);
  assert_true(space.points <= PLAIN_POINTS);
  for (int a = 0; a < 3; a++) {
    space.size[a] = a < mesh->dimension ? (int)mesh->size[a] : 1;
  }
  const geometry shape = cell_geometry(cell);
  for (int point = 0; point < space.points; point++) {
    const int *size = space.size;
    int32_t image[3] = {point / (size[1] * size[2]), point / size[2] % size[1], point % size[2]};
    shorten(&space, &shape, image);
    space.squares[point] = plain_square(&shape, image);
    for (int p = 0; p < space.parameters; p++) {
      space.derivatives[p][point] = plain_derivative(cell, p, image);
    }
  }
  return &space;
}

/* Sums over each axis in turn with exp(sign i G.r). */
static void transform(const plain_space *space, int sign, spectrum *values) {
  static spectrum phases, before;
  for (int a = 2, stride = 1; a >= 0; stride *= space->size[a--]) {
    const int size = space->size[a];
    for (int j = 0; j < size; j++) {
      sincosl(sign * 2 * M_PIl * j / size, &phases.im[j], &phases.re[j]);
    }
    before = *values;
    for (int point = 0; point < space->points; point++) {
      const int k = point / stride % size;
      long double re = 0;
      long double im = 0;
      for (int j = 0; j < size; j++) {
        const int at = point + (j - k) * stride;
        const int turn = j * k % size;
        re += before.re[at] * phases.re[turn] - before.im[at] * phases.im[turn];
        im += before.re[at] * phases.im[turn] + before.im[at] * phases.re[turn];
      }
      values->re[point] = re;
      values->im[point] = im;
    }
  }
}

void plain_diffuse(const plain_space *space, long double rate, long double *q) {
  spectrum values = {0};
  memcpy(values.re, q, (size_t)space->points * sizeof *q);
  transform(space, -1, &values);
  for (int i = 0; i < space->points; i++) {
    const long double factor = expl(-rate * space->squares[i]) / space->points;
    values.re[i] *= factor;
    values.im[i] *= factor;
  }
  transform(space, 1, &values);
  memcpy(q, values.re, (size_t)space->points * sizeof *q);
}

static void weigh(const plain_space *space, const double *w, long double contour, long double *q) {
  for (int i = 0; i < space->points; i++) {
    q[i] *= expl(-contour * w[i]);
  }
}

static void split_step(const plain_block *block, const double *w, long double h, long double *q) {
  weigh(block->space, w, h / 2, q);
  plain_diffuse(block->space, h * block->kuhn * block->kuhn / 6, q);
  weigh(block->space, w, h / 2, q);
}

void plain_solve(const plain_block *block, const double *w, double *slices) {
  const int points = block->space->points;
  const long double h = (long double)block->length / block->steps;
  for (double *q = slices; q < slices + block->steps * points; q += points) {
    long double whole[PLAIN_POINTS] = {0};
    long double halves[PLAIN_POINTS] = {0};
    for (int i = 0; i < points; i++) {
      whole[i] = halves[i] = q[i];
    }
    split_step(block, w, h, whole);
    split_step(block, w, h / 2, halves);
    split_step(block, w, h / 2, halves);
    for (int i = 0; i < points; i++) {
      q[points + i] = (double)((4 * halves[i] - whole[i]) / 3);
    }
  }
}

static long double simpson(const plain_block *block, int64_t j) {
  const int thirds = j == 0 || j == block->steps ? 1 : 2 + 2 * (int)(j % 2);
  return (long double)block->length / block->steps * thirds / 3;
}

void plain_density(const plain_block *block, const double *forward, const double *backward,
                   double factor, double *result) {
  const int points = block->space->points;
  for (int i = 0; i < points; i++) {
    long double sum = 0;
    for (int64_t j = 0; j <= block->steps; j++) {
      sum +=
          simpson(block, j) * forward[j * points + i] * backward[(block->steps - j) * points + i];
    }
    result[i] = (double)(factor * sum);
  }
}

static void find_amplitudes(const plain_space *space, const double *slice, spectrum *values) {
  for (int i = 0; i < space->points; i++) {
    values->re[i] = (long double)slice[i] / space->points;
    values->im[i] = 0;
  }
  transform(space, -1, values);
}

void plain_add_stress(const plain_block *block, const double *forward, const double *backward,
                      double factor, double edge, double *stress) {
  static spectrum first, second;
  const plain_space *space = block->space;
  const int last = space->size[space->dimension - 1];
  for (int64_t j = 0; j <= block->steps; j++) {
    find_amplitudes(space, forward + j * space->points, &first);
    find_amplitudes(space, backward + (block->steps - j) * space->points, &second);
    for (int p = 0; p < space->parameters; p++) {
      long double sum = 0;
      for (int i = 0; i < space->points; i++) {
        const bool is_edge = i % last == (last - 1) / 2 || i % last == last - (last - 1) / 2;
        sum += (is_edge ? edge : 1) * space->derivatives[p][i] *
               (first.re[i] * second.re[i] + first.im[i] * second.im[i]);
      }
      stress[p] += (double)(factor * simpson(block, j) * block->kuhn * block->kuhn / 6 * sum);
    }
  }
}
