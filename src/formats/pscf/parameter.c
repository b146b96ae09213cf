#include "formats/pscf/parameter.h"

#include <stdio.h>

#include "formats/suggestion.h"

/* In the order of km_parameter_kind, then the synonyms. */
static const struct {
  const char *name;
  km_parameter_kind kind;
} types[] = {
    {"block", KM_PARAMETER_BLOCK_LENGTH},
    {"chi", KM_PARAMETER_CHI},
    {"kuhn", KM_PARAMETER_KUHN},
    {"phi_polymer", KM_PARAMETER_PHI_POLYMER},
    {"mu_polymer", KM_PARAMETER_MU_POLYMER},
    {"phi_solvent", KM_PARAMETER_PHI_SOLVENT},
    {"mu_solvent", KM_PARAMETER_MU_SOLVENT},
    {"solvent_size", KM_PARAMETER_SOLVENT_SIZE},
    {"cell_param", KM_PARAMETER_CELL},
    {"chi_bottom", KM_PARAMETER_CHI_BOTTOM},
    {"chi_top", KM_PARAMETER_CHI_TOP},
    {"block_length", KM_PARAMETER_BLOCK_LENGTH},
    {"solvent", KM_PARAMETER_SOLVENT_SIZE},
};

const char *km_pscf_parameter_name(km_parameter_kind kind) {
  return types[kind].name;
}

km_status km_pscf_read_parameter_kind(const km_text *text, km_word word, km_parameter_kind *kind) {
  km_suggestion nearest = {.word = word};
  for (size_t index = 0; index < sizeof types / sizeof *types; index++) {
    if (km_word_is(word, types[index].name)) {
      *kind = types[index].kind;
      return KM_OK;
    }
    km_suggest(&nearest, types[index].name);
  }
  return KM_FAIL_AT(text->context, text->path, word.line, KM_ERROR_INPUT,
                    "'%s' is no type of sweep parameter; the nearest is '%s'",
                    km_word_show(word).text, nearest.name);
}

km_parameter_text km_parameter_show(km_parameter parameter) {
  km_parameter_text shown;
  const int length = snprintf(shown.text, sizeof shown.text, "%s %d",
                              km_pscf_parameter_name(parameter.kind), parameter.index[0]);
  if (km_pscf_index_count(parameter.kind) == 2) {
    snprintf(shown.text + length, sizeof shown.text - (size_t)length, " %d", parameter.index[1]);
  }
  return shown;
}
