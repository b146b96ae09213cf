/* Reading the values of a field file. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "crystal/basis.h"
#include "crystal/cell.h"
#include "formats/pscf/field.h"

enum {
  BATCH_WORDS = 1 << 14 /* This many values are found in the text, and then converted together. */
};

static const char *const a_value = "a value of the field";

static km_status read_values(km_text *text, int64_t count, double *values) {
  for (int64_t index = 0; index < count; index++) {
    KM_TRY(km_text_real(text, a_value, values + index));
  }
  return KM_OK;
}

static km_status read_points(km_text *text, const km_pscf_field *field) {
  const int64_t count = field->columns * km_mesh_points(&field->mesh);
  KM_SCOPED_POOL(pool, text->context);
  double *rows = NULL;
  KM_HOST_ARRAY(&pool, rows, count);
  km_word *words = NULL;
  KM_HOST_ARRAY(&pool, words, km_min(count, BATCH_WORDS));
  for (int64_t first = 0; first < count; first += BATCH_WORDS) {
    const int64_t taken = km_min(count - first, BATCH_WORDS);
    for (int64_t i = 0; i < taken; i++) {
      words[i] = km_text_word(text);
    }
    KM_TRY(km_words_real(text, words, taken, a_value, rows + first));
  }
  km_pscf_copy_rows(field, rows, false);
  return KM_OK;
}

static km_status read_waves(km_text *text, const km_pscf_field *field) {
  const int64_t waves = km_mesh_waves(&field->mesh);
  for (int64_t wave = 0; wave < waves; wave++) {
    int64_t index = 0;
    KM_TRY(km_text_integer(text, "the index that starts a row of a k-grid", 0, INT_MAX, &index));
    KM_REQUIRE_AT(text, text->line, index == wave,
                  "row %" PRId64 " has the index %" PRId64 "; list the waves in order, from 0",
                  wave, index);
    for (int column = 0; column < field->columns; column++) {
      KM_TRY(read_values(text, 2, field->values + 2 * (column * waves + wave)));
    }
  }
  return KM_OK;
}

typedef struct star_row {
  int64_t line;
  int32_t label[3];
  int64_t size;
  double *values;
} star_row;

/* The rows of a basis file, which are read a batch at a time. */
typedef struct row_queue {
  km_text *text;
  const km_pscf_field *field;
  int64_t unread; /* rows that have not been taken, whether or not they are in the batch */
  int64_t capacity, count, next;
  star_row *rows; /* [capacity] */
  km_word *words; /* [capacity][columns] */
  double *values; /* [capacity][columns] */
} row_queue;

static km_status open_queue(km_pool *pool, const km_pscf_field_file *file, km_text *text,
                            row_queue *queue) {
  const int columns = file->field.columns;
  *queue = (row_queue){text, &file->field, file->stars,
                       .capacity = km_min(file->stars, km_divide_up(BATCH_WORDS, columns))};
  KM_HOST_ARRAY(pool, queue->rows, queue->capacity);
  KM_HOST_ARRAY(pool, queue->words, queue->capacity * columns);
  KM_HOST_ARRAY(pool, queue->values, queue->capacity * columns);
  return KM_OK;
}

/* Adds a row to the batch, with its values still as words. */
static km_status scan_row(row_queue *queue) {
  km_text *text = queue->text;
  const int64_t first = queue->count * queue->field->columns;
  star_row *row = &queue->rows[queue->count++];
  row->values = queue->values + first;
  for (int column = 0; column < queue->field->columns; column++) {
    queue->words[first + column] = km_text_word(text);
  }
  row->line = text->line;
  for (int axis = 0; axis < queue->field->mesh.dimension; axis++) {
    int64_t index = 0;
    KM_TRY(km_text_integer(text, "an index of a star's wave", -INT_MAX, INT_MAX, &index));
    row->label[axis] = (int32_t)index;
  }
  return km_text_integer(text, "the size of a star", 1, INT_MAX, &row->size);
}

/* Gives the next row without taking it. A bad value is reported before a later bad index. */
static km_status peek_row(row_queue *queue, const star_row **row) {
  km_status status = KM_OK;
  if (queue->next == queue->count) {
    queue->next = queue->count = 0;
    while (status == KM_OK && queue->count < km_min(queue->capacity, queue->unread)) {
      status = scan_row(queue);
    }
    KM_TRY(km_words_real(queue->text, queue->words, queue->count * queue->field->columns, a_value,
                         queue->values));
  }
  *row = &queue->rows[queue->next];
  return status;
}

static void drop_row(row_queue *queue) {
  queue->next++;
  queue->unread--;
}

/* Copies the next row into `row`, which has its own values. */
static km_status take_row(row_queue *queue, star_row *row) {
  const star_row *next = NULL;
  KM_TRY(peek_row(queue, &next));
  double *values = row->values;
  *row = *next;
  row->values = memcpy(values, next->values, (size_t)queue->field->columns * sizeof *values);
  drop_row(queue);
  return KM_OK;
}

static bool is_image_of(const km_basis *basis, const int32_t label[3], const int32_t wave[3]) {
  int32_t image[3];
  km_basis_image(basis, wave, image);
  return memcmp(image, label, sizeof image) == 0;
}

typedef struct star_reader {
  km_pscf_field_file *file;
  row_queue queue;
  star_row row;
  bool *is_set; /* for each basis function */
} star_reader;

static km_status mark_as_set(const star_reader *reader, int64_t function) {
  KM_REQUIRE_AT(&reader->file->text, reader->row.line, !reader->is_set[function],
                "this star is listed twice; remove one of its lines");
  reader->is_set[function] = true;
  return KM_OK;
}

/* Reads the partner of an open star, which is a star that lacks -k for its wavevectors k. The next
 * line must be the star of those -k, and the two give a pair of real basis functions. */
static km_status read_pair(star_reader *reader, bool *fits) {
  const km_pscf_field *field = &reader->file->field;
  const int32_t *label = reader->row.label;
  const star_row *partner = NULL;
  *fits = reader->queue.unread > 0;
  if (*fits) {
    KM_TRY(peek_row(&reader->queue, &partner));
    *fits =
        is_image_of(field->basis, partner->label, (int32_t[3]){-label[0], -label[1], -label[2]});
  }
  if (!*fits) {
    return KM_OK;
  }
  drop_row(&reader->queue);
  int64_t first = 0;
  for (int column = 0; column < field->columns; column++) {
    double pair[2] = {reader->row.values[column], partner->values[column]};
    first = km_basis_rephase_pair(field->basis, label, pair);
    memcpy(field->values + column * km_basis_count(field->basis) + first, pair, sizeof pair);
  }
  return mark_as_set(reader, first);
}

/* Stores the row that has just been read as the coefficients of its basis function. */
static km_status place_star(star_reader *reader, bool *fits) {
  const km_pscf_field *field = &reader->file->field;
  const star_row *row = &reader->row;
  const int64_t function = km_basis_find(field->basis, row->label);
  *fits = function >= 0;
  if (!*fits) {
    return KM_OK;
  }
  const km_star star = km_function_star(field->basis, function);
  *fits = star.end - star.begin == row->size &&
          (star.invert != 0 || memcmp(star.label, row->label, sizeof star.label) == 0);
  if (!*fits) {
    return KM_OK;
  }
  if (star.invert != 0) {
    return read_pair(reader, fits);
  }
  for (int column = 0; column < field->columns; column++) {
    field->values[column * km_basis_count(field->basis) + function] = row->values[column];
  }
  return mark_as_set(reader, function);
}

/* Stars are matched by their Miller indices, so the file may come from another mesh. As in PSCF,
 * stars beyond this mesh are dropped, and so are lines past the number of basis functions. */
static km_status read_stars(km_pscf_field_file *file, km_pool *pool) {
  const km_pscf_field *field = &file->field;
  const int64_t functions = km_basis_count(field->basis);
  star_reader reader = {.file = file};
  KM_SCOPED_POOL(scratch, pool->context);
  KM_TRY(open_queue(&scratch, file, &file->text, &reader.queue));
  KM_HOST_ARRAY(&scratch, reader.row.values, field->columns);
  KM_HOST_ARRAY(&scratch, reader.is_set, functions);
  const star_row *row = &reader.row;
  while (reader.queue.unread > 0) {
    KM_TRY(take_row(&reader.queue, &reader.row));
    bool fits = true;
    if (file->stars - reader.queue.unread <= functions &&
        is_image_of(field->basis, row->label, row->label)) {
      KM_TRY(place_star(&reader, &fits));
    }
    if (!fits && file->skipped++ == 0) {
      file->skipped_line = row->line;
    }
  }
  const km_word rest = km_text_peek(&file->text);
  file->unread_line = rest.length > 0 ? rest.line : 0;
  return KM_OK;
}

km_status km_pscf_read_field(km_pscf_field_file *file, km_pool *pool) {
  km_pscf_field *field = &file->field;
  km_text *text = &file->text;
  KM_HOST_ARRAY(pool, field->values, field->columns * km_pscf_field_length(field));
  if (field->format == KM_PSCF_BASIS) {
    return read_stars(file, pool);
  }
  KM_TRY(field->format == KM_PSCF_RGRID ? read_points(text, field) : read_waves(text, field));
  const km_word rest = km_text_word(text);
  KM_REQUIRE_AT(text, rest.line, rest.length == 0,
                "the file goes on after its last row; check N_monomer and the mesh, and that it is "
                "%s file",
                field->format == KM_PSCF_RGRID ? "an r-grid" : "a k-grid");
  return KM_OK;
}

void km_pscf_warn_of_stars(const km_pscf_field_file *file, void (*warn)(void *, const char *),
                           void *user) {
  if (file->skipped > 0) {
    km_warn_in_job(
        file->text.context, warn, user, file->text.path, file->skipped_line,
        "this star is skipped (%" PRId64 " in all), as the mesh and group have none of its "
        "label, size and partner; that is harmless if the file is from another mesh, and "
        "otherwise compare it with WRITE_STARS",
        file->skipped);
  }
  if (file->unread_line > 0) {
    km_warn_in_job(file->text.context, warn, user, file->text.path, file->unread_line,
                   "the lines from here on were not read, as N_basis is %" PRId64
                   "; raise it if they count",
                   file->stars);
  }
}

km_status km_pscf_measure_stars(const km_pscf_field_file *file, const km_group *group,
                                km_pool *pool, int64_t largest[3], int64_t largest_on_axis[3]) {
  km_text ahead = file->text;
  star_row row = {0};
  KM_HOST_ARRAY(pool, row.values, file->field.columns);
  row_queue queue;
  KM_TRY(open_queue(pool, file, &ahead, &queue));
  while (queue.unread > 0) {
    KM_TRY(take_row(&queue, &row));
    for (int64_t index = 0; index < km_group_order(group); index++) {
      const km_symmetry *operation = km_group_operations(group) + index;
      int64_t wave[3] = {0};
      for (int a = 0; a < 3; a++) {
        for (int b = 0; b < 3; b++) {
          wave[a] += (int64_t)row.label[b] * operation->rotation[b][a];
        }
        wave[a] = llabs(wave[a]);
      }
      for (int a = 0; a < 3; a++) {
        const bool is_on_axis = wave[a] == wave[0] + wave[1] + wave[2];
        largest[a] = km_max(largest[a], wave[a]);
        largest_on_axis[a] = km_max(largest_on_axis[a], is_on_axis ? wave[a] : 0);
      }
    }
  }
  return KM_OK;
}
