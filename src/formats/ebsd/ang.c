/* EDAX's .ang: a header of comments, then rows of phi1, Phi, phi2, x, y, IQ, CI, phase and more. */
#include <string.h>

#include "core/number.h"
#include "formats/ebsd/reader.h"

enum {
  CI_COLUMN = 6,
  PHASE_COLUMN = 7,
  LEADING_NUMBERS = 5 /* that tell a row from a title */
};

typedef struct header {
  int phase_count;
  km_stated_phase phases[KM_MAX_FILE_PHASES];
  bool has_name, has_symmetry; /* the last phase */
  int64_t next_id;             /* from a Phase line that waits for its phase, or -1 */
  int64_t even_columns;
} header;

bool km_is_ang(km_lines lines) {
  static const char *const keys[] = {"LatticeConstants", "MaterialName", "TEM_PIXperUM", "x-star",
                                     "NCOLS_ODD"};
  km_word line;
  for (int others = 0; others < KM_MAX_TITLES && km_lines_take(&lines, &line);) {
    km_word rest;
    others += km_has_content(line);
    for (size_t index = 0; index < sizeof keys / sizeof *keys && km_is_comment(line); index++) {
      if (km_has_key(line, keys[index], &rest)) {
        return true;
      }
    }
  }
  return false;
}

/* EDAX's own codes, and the symbols that other programs write in their place. */
static void read_symmetry(km_context *context, km_word text, km_laue_crystal *crystal) {
  static const char *const codes[][2] = {{"43", "m-3m"}, {"62", "6/mmm"}, {"42", "4/mmm"},
                                         {"22", "mmm"},  {"2", "112/m"},  {"20", "2/m"},
                                         {"21", "2/m11"}};
  char word[KM_NAME_BYTES];
  km_clean_text(text, word, sizeof word);
  word[strcspn(word, " ")] = '\0';
  const char *symbol = word;
  for (size_t index = 0; index < sizeof codes / sizeof *codes; index++) {
    symbol = strcmp(word, codes[index][0]) == 0 ? codes[index][1] : symbol;
  }
  if (word[0] == '\0' || km_laue_parse(context, symbol, crystal) != KM_OK) {
    crystal->laue = KM_LAUE_UNKNOWN;
  }
}

/* Phase lines may be missing, so a second name or symmetry starts a phase too. */
static km_status read_phase_line(km_orientation_reader *reader, km_word line, header *own) {
  km_word rest;
  int64_t id = 0;
  if (km_has_key(line, "Phase", &rest) && km_parse_integer(rest.start, rest.length, &id) &&
      id >= 0 && id <= INT32_MAX) {
    own->next_id = id;
    return KM_OK;
  }
  const bool is_name = km_has_key(line, "MaterialName", &rest);
  const bool is_symmetry = !is_name && km_has_key(line, "Symmetry", &rest);
  if (!is_name && !is_symmetry && !km_has_key(line, "LatticeConstants", &rest)) {
    return KM_OK;
  }
  if (own->phase_count == 0 || own->next_id >= 0 || (is_name && own->has_name) ||
      (is_symmetry && own->has_symmetry)) {
    KM_REQUIRE_AT(reader, line.line, own->phase_count < KM_MAX_FILE_PHASES,
                  "there are over %d phases; export fewer", KM_MAX_FILE_PHASES);
    id = own->next_id >= 0 ? own->next_id : own->phase_count + 1;
    own->phases[own->phase_count++] = (km_stated_phase){.id = (int32_t)id, .line = line.line};
    own->next_id = -1;
    own->has_name = false;
    own->has_symmetry = false;
  }
  km_stated_phase *phase = &own->phases[own->phase_count - 1];
  if (is_name) {
    km_clean_text(rest, phase->name, sizeof phase->name);
    own->has_name = true;
  } else if (is_symmetry) {
    read_symmetry(reader->context, rest, &phase->crystal);
    phase->line = line.line;
    own->has_symmetry = true;
  } else if (!km_leading_reals(rest, 6, phase->crystal.cell)) {
    memset(phase->crystal.cell, 0, sizeof phase->crystal.cell);
  }
  return KM_OK;
}

static void read_grid_line(km_orientation_reader *reader, km_word line, header *own) {
  km_orientation_source *source = &reader->source;
  km_word rest;
  if (km_has_key(line, "GRID", &rest)) {
    source->grid = km_word_is(rest, "HexGrid")   ? KM_MAP_HEXAGONAL
                   : km_word_is(rest, "SqrGrid") ? KM_MAP_SQUARE
                                                 : KM_MAP_NO_GRID;
  } else if (km_has_key(line, "XSTEP", &rest)) {
    source->step[0] = km_reader_grid_number(reader, rest);
  } else if (km_has_key(line, "YSTEP", &rest)) {
    source->step[1] = km_reader_grid_number(reader, rest);
  } else if (km_has_key(line, "NCOLS_ODD", &rest)) {
    source->columns = km_reader_grid_count(reader, rest);
  } else if (km_has_key(line, "NCOLS_EVEN", &rest)) {
    own->even_columns = km_reader_grid_count(reader, rest);
  } else if (km_has_key(line, "NROWS", &rest)) {
    source->rows = km_reader_grid_count(reader, rest);
  }
}

/* The rows start after the last comment, so a title above is skipped but a bad first row is not. */
static km_status read_header(km_orientation_reader *reader, header *own, km_word *first_row) {
  km_lines lines = reader->stream.lines;
  while (km_lines_take(&lines, first_row)) {
    if (km_is_comment(*first_row)) {
      KM_TRY(read_phase_line(reader, *first_row, own));
      read_grid_line(reader, *first_row, own);
      reader->stream.lines = lines;
    } else if (km_has_content(*first_row)) {
      reader->layout.separator = km_find_separator(*first_row, LEADING_NUMBERS);
      if (reader->layout.separator != 0) {
        return KM_OK;
      }
    }
  }
  lines = reader->stream.lines;
  KM_REQUIRE_AT(
      reader, first_row->line, !km_take_content(&lines, first_row),
      "'%s' is no row of an .ang, which starts with phi1, Phi, phi2, x and y; mend it, or "
      "give --format table",
      km_word_show(km_trim(*first_row)).text);
  return KM_FAIL(reader->context, KM_ERROR_INPUT,
                 "%s: no rows follow the header; copy or export the file again", reader->path);
}

static km_status set_layout(km_orientation_reader *reader, km_word first_row) {
  static const char names[] = "phi1 Phi phi2 x y IQ CI phase SEM fit\n";
  km_layout *layout = &reader->layout;
  km_fields fields;
  km_split(first_row, layout->separator, &fields);
  layout->usual_fields = fields.filled;
  layout->widest_fields = fields.filled;
  for (km_role role = KM_ROLE_PHI1; role <= KM_ROLE_PHI2; role++) {
    layout->columns[role] = (int)role;
  }
  layout->columns[KM_ROLE_INDEXING] = CI_COLUMN;
  layout->columns[KM_ROLE_PHASE] = PHASE_COLUMN;
  km_reader_set_unit(reader, KM_UNIT_RADIAN);
  layout->largest_angle = KM_FULL_TURN / layout->scale[0];
  km_split((km_word){names, sizeof names - 2, 0}, KM_BLANKS, &fields);
  fields.filled = (int)km_min(fields.filled, layout->usual_fields);
  return km_choose_columns(reader, &fields, layout->usual_fields, first_row.line);
}

km_status km_ang_open(km_orientation_reader *reader) {
  header *own = NULL;
  KM_HOST_ARRAY(&reader->pool, own, 1);
  own->next_id = -1;
  km_word first_row = {0};
  KM_TRY(read_header(reader, own, &first_row));
  const km_orientation_source *source = &reader->source;
  const bool alternates = source->grid == KM_MAP_HEXAGONAL;
  if (!alternates || own->even_columns > 0) {
    const int64_t points = (source->rows + 1) / 2 * source->columns +
                           source->rows / 2 * (alternates ? own->even_columns : source->columns);
    KM_TRY(km_reader_expect(reader, (double)points));
  }
  if (own->phase_count <= 1) {
    own->phase_count = 1;
    own->phases[0].id = (int32_t)km_max(own->phases[0].id, 1);
  }
  reader->layout.rule = own->phase_count == 1 ? KM_ONE_PHASE : KM_LISTED;
  KM_TRY(km_list_phases(reader, own->phases, own->phase_count));
  return set_layout(reader, first_row);
}
