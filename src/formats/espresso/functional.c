#include "formats/espresso/functional.h"

#include <string.h>

#include "core/text.h"

static const struct {
  const char *words;
  km_functional functional;
} spellings[] = {
    {"LDA", KM_FUNCTIONAL_LDA},
    {"PZ", KM_FUNCTIONAL_LDA},
    {"SLA PZ", KM_FUNCTIONAL_LDA},
    {"SLA PZ NOGX NOGC", KM_FUNCTIONAL_LDA},
    {"PBE", KM_FUNCTIONAL_PBE},
    {"SLA PW PBE PBE", KM_FUNCTIONAL_PBE},
    {"SLA PW PBX PBC", KM_FUNCTIONAL_PBE},
    {"PBESOL", KM_FUNCTIONAL_PBESOL},
    {"SLA PW PSX PSC", KM_FUNCTIONAL_PBESOL},
};

km_status km_functional_parse(km_context *context, const char *words, km_functional *functional) {
  static const char separators[] = " \t-+,";
  char plain[64];
  int length = 0;
  words += strspn(words, separators);
  const km_word given = {words, (int)strlen(words), 0};
  while (*words != '\0' && length < (int)sizeof plain) {
    const size_t gap = strspn(words, separators);
    if (gap == 0 || words[gap] != '\0') {
      plain[length++] = (char)(gap == 0 ? *words : ' ');
    }
    words += gap == 0 ? 1 : gap;
  }
  for (size_t index = 0; index < sizeof spellings / sizeof *spellings; index++) {
    if (km_word_is((km_word){plain, length, 0}, spellings[index].words)) {
      *functional = spellings[index].functional;
      return KM_OK;
    }
  }
  return KM_FAIL(context, KM_ERROR_UNSUPPORTED,
                 "the functional '%s' is not supported, and nor is any hybrid, meta-GGA or van der "
                 "Waals one; take LDA (PZ), PBE or PBEsol",
                 km_word_show(given).text);
}

const char *km_functional_name(km_functional functional) {
  static const char *const names[] = {"PZ", "PBE", "PBESOL"};
  return names[functional];
}
