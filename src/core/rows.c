#include "core/rows.h"

#include "core/arithmetic.h"
#include "core/memory.h"

enum {
  PIECE_BYTES = 32 << 10, /* One thread formats about this much at a time. */
  MOST_PIECES = 64        /* This many are formatted before any is written. */
};

km_status km_write_rows(km_context *context, FILE *stream, int64_t count, int64_t most_bytes,
                        km_row_formatter format, const void *table) {
  KM_SCOPED_POOL(pool, context);
  const int64_t piece_rows = km_divide_up(PIECE_BYTES, most_bytes);
  const int64_t capacity = piece_rows * most_bytes + 1; /* A formatter may add a zero byte. */
  const int64_t pieces = km_min(km_divide_up(count, piece_rows), MOST_PIECES);
  char *text = NULL;
  KM_HOST_ARRAY(&pool, text, pieces * capacity);
  for (int64_t first = 0; first < count; first += pieces * piece_rows) {
    int64_t lengths[MOST_PIECES];
#pragma omp parallel for num_threads(context->threads) schedule(dynamic) if (pieces > 2)
    for (int64_t piece = 0; piece < pieces; piece++) {
      const int64_t start = first + piece * piece_rows;
      int64_t length = 0;
      for (int64_t row = start; row < km_min(start + piece_rows, count); row++) {
        length += format(table, row, text + piece * capacity + length);
      }
      lengths[piece] = length;
    }
    for (int64_t piece = 0; piece < pieces; piece++) {
      fwrite(text + piece * capacity, 1, (size_t)lengths[piece], stream);
    }
  }
  return KM_OK;
}
