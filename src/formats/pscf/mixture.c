/* The Mixture and Interaction blocks of a parameter file. */
#include <inttypes.h>

#include "formats/pscf/values.h"

static km_status read_amount(const km_text *text, km_pscf_species *species) {
  const km_pscf_entry *block = species->entry;
  const km_pscf_entry *phi = km_pscf_find(block, "phi");
  KM_REQUIRE_AT(text, block->line, (phi == NULL) != (km_pscf_find(block, "mu") == NULL),
                "this %s has %s; give one of the two", block->name,
                phi == NULL ? "neither phi nor mu" : "both phi and mu");
  species->ensemble = phi != NULL ? KM_FIXED_PHI : KM_FIXED_MU;
  KM_TRY(km_pscf_get_real(text, block, phi != NULL ? "phi" : "mu", &species->amount));
  KM_REQUIRE_AT(text, phi->line, phi == NULL || (species->amount >= 0 && species->amount <= 1),
                "phi is %s; give a volume fraction from 0 to 1", km_word_show(phi->words[0]).text);
  return KM_OK;
}

static km_status read_block(const km_pscf_param *param, const km_pscf_species *polymer,
                            const km_word *words, km_block *block) {
  const km_text *text = &param->text;
  KM_TRY(km_pscf_word_index(text, words[0], "a block's monomer", param->monomers, &block->monomer));
  if (param->model == KM_CHAIN_BEAD) {
    int64_t beads = 0;
    KM_TRY(km_word_integer(text, words[1], "a block's number of beads", 1, KM_MAX_CONTOUR_STEPS,
                           &beads));
    block->length = (double)beads;
  } else {
    KM_TRY(km_pscf_word_positive(text, words[1], "a block's length", &block->length));
  }
  for (int end = 0; polymer->is_branched && end < 2; end++) {
    KM_TRY(km_pscf_word_index(text, words[2 + end], "a block's vertex", polymer->count + 1,
                              &block->vertices[end]));
  }
  return KM_OK;
}

static km_status read_polymer(km_pscf_param *param, km_pscf_species *polymer) {
  static const char *const types[] = {"linear", "branched", NULL};
  const km_text *text = &param->text;
  int type = 0;
  KM_TRY(km_pscf_get_choice(text, polymer->entry, "type", types, &type));
  KM_TRY(km_pscf_get_integer(text, polymer->entry, "nBlock", 1, KM_MAX_BLOCKS, &polymer->count));
  polymer->is_branched = type == 1;
  const km_pscf_entry *list = km_pscf_find(polymer->entry, "blocks");
  const int64_t columns = polymer->is_branched ? 4 : 2;
  KM_REQUIRE_AT(text, list->line, list->count == columns * polymer->count,
                "blocks has %" PRId64 " values, but nBlock is %d; give each block of a %s polymer "
                "its monomer%s",
                list->count, polymer->count, types[type],
                polymer->is_branched ? ", length and two vertices" : " and length");
  KM_HOST_ARRAY(&param->pool, polymer->blocks, polymer->count);
  for (int index = 0; index < polymer->count; index++) {
    polymer->blocks[index] = (km_block){.vertices = {index, index + 1}};
    KM_TRY(read_block(param, polymer, list->words + columns * index, polymer->blocks + index));
  }
  return read_amount(text, polymer);
}

static km_status read_solvent(km_pscf_param *param, km_pscf_species *solvent) {
  const km_text *text = &param->text;
  solvent->count = 1;
  KM_HOST_ARRAY(&param->pool, solvent->blocks, 1);
  KM_TRY(km_pscf_get_integer(text, solvent->entry, "monomerId", 0, param->monomers - 1,
                             &solvent->blocks->monomer));
  KM_TRY(km_pscf_get_positive(text, solvent->entry, "size", &solvent->blocks->length));
  return read_amount(text, solvent);
}

/* The number of blocks called `name`, which the label `counter` must agree with. */
static km_status count_species(const km_text *text, const km_pscf_entry *mixture, const char *name,
                               const char *counter, int *count) {
  KM_TRY(km_pscf_get_integer(text, mixture, counter, 0, KM_MAX_BLOCKS, count));
  int64_t found = 0;
  for (const km_pscf_entry *entry = km_pscf_find(mixture, name); entry != NULL;
       entry = km_pscf_find_next(entry)) {
    found++;
  }
  const km_pscf_entry *label = km_pscf_find(mixture, counter);
  KM_REQUIRE_AT(text, (label != NULL ? label : mixture)->line, found == *count,
                "%s is %d, but the mixture has %" PRId64 " %s block%s; make the two agree", counter,
                *count, found, name, found == 1 ? "" : "s");
  return KM_OK;
}

static km_status read_species(km_pscf_param *param, const km_pscf_entry *mixture) {
  const km_text *text = &param->text;
  KM_TRY(count_species(text, mixture, "Polymer", "nPolymer", &param->polymers));
  KM_TRY(count_species(text, mixture, "Solvent", "nSolvent", &param->solvents));
  const int count = param->polymers + param->solvents;
  KM_REQUIRE_AT(text, mixture->line, count > 0, "the mixture has no species; add a Polymer block");
  KM_HOST_ARRAY(&param->pool, param->species, count);
  const km_pscf_entry *entry = km_pscf_find(mixture, "Polymer");
  for (int index = 0; index < count; index++) {
    km_pscf_species *species = param->species + index;
    species->entry = index == param->polymers ? km_pscf_find(mixture, "Solvent") : entry;
    KM_TRY(index < param->polymers ? read_polymer(param, species) : read_solvent(param, species));
    entry = km_pscf_find_next(species->entry);
  }
  return KM_OK;
}

static km_status read_monomers(km_pscf_param *param, const km_pscf_entry *mixture) {
  const km_text *text = &param->text;
  KM_TRY(km_pscf_get_integer(text, mixture, "nMonomer", 1, KM_MAX_MONOMERS, &param->monomers));
  const km_pscf_entry *list = km_pscf_find(mixture, "monomers");
  KM_REQUIRE_AT(text, list->line, list->count == param->monomers,
                "monomers has %" PRId64 " values, but nMonomer is %d; give one segment length for "
                "each monomer",
                list->count, param->monomers);
  KM_HOST_ARRAY(&param->pool, param->kuhn, param->monomers);
  for (int index = 0; index < param->monomers; index++) {
    KM_TRY(
        km_pscf_word_positive(text, list->words[index], "a segment length", param->kuhn + index));
  }
  return KM_OK;
}

static km_status read_chi(km_pscf_param *param) {
  const km_text *text = &param->text;
  const km_pscf_entry *list = km_pscf_find(km_pscf_find(param->system, "Interaction"), "chi");
  KM_REQUIRE_AT(text, list->line, list->count % 3 == 0,
                "chi has %" PRId64 " values; give rows of three: two monomers and their chi",
                list->count);
  bool *is_given = NULL;
  KM_HOST_ARRAY(&param->pool, param->chi, (int64_t)param->monomers * param->monomers);
  KM_HOST_ARRAY(&param->pool, is_given, (int64_t)param->monomers * param->monomers);
  for (const km_word *row = list->words; row < list->words + list->count; row += 3) {
    km_parameter pair = {.kind = KM_PARAMETER_CHI};
    double value = 0;
    KM_TRY(km_pscf_word_index(text, row[0], "a monomer in chi", param->monomers, &pair.index[0]));
    KM_TRY(km_pscf_word_index(text, row[1], "a monomer in chi", param->monomers, &pair.index[1]));
    KM_TRY(km_word_real(text, row[2], "chi", &value));
    double *chi = km_pscf_param_value(param, pair);
    KM_REQUIRE_AT(text, row->line, !is_given[chi - param->chi] || *chi == value,
                  "chi of monomers %d and %d is given as both %g and %g; it is symmetric, so give "
                  "it once",
                  pair.index[0], pair.index[1], *chi, value);
    is_given[chi - param->chi] = true;
    *chi = value;
  }
  return KM_OK;
}

static km_status read_contour_step(km_pscf_param *param, const km_pscf_entry *mixture) {
  const km_pscf_entry *ds = km_pscf_find(mixture, "ds");
  KM_REQUIRE_AT(&param->text, ds->line, ds == NULL || param->model == KM_CHAIN_THREAD,
                "the bead model has no contour step; remove ds");
  param->ds = 1;
  return km_pscf_get_positive(&param->text, mixture, "ds", &param->ds);
}

km_status km_pscf_read_mixture(km_pscf_param *param) {
  static const char *const models[] = {"thread", "bead", NULL};
  const km_text *text = &param->text;
  const km_pscf_entry *mixture = km_pscf_find(param->system, "Mixture");
  int model = 0;
  KM_TRY(km_pscf_get_choice(text, param->system, "polymerModel", models, &model));
  param->model = model == 1 ? KM_CHAIN_BEAD : KM_CHAIN_THREAD;
  KM_TRY(read_monomers(param, mixture));
  KM_TRY(read_contour_step(param, mixture));
  KM_TRY(read_species(param, mixture));
  double *volume = &param->simulator.settings[KM_FTS_MONOMER_VOLUME];
  *volume = 1;
  bool is_batched = true; /* changes no result, but WRITE_PARAM repeats it */
  KM_TRY(km_pscf_get_positive(text, mixture, "vMonomer", volume));
  KM_TRY(km_pscf_get_flag(text, mixture, "useBatchedFFT", &is_batched));
  return read_chi(param);
}

static km_status add_species(const km_pscf_param *param, km_mixture *mixture) {
  for (int index = 0; index < param->polymers + param->solvents; index++) {
    const km_pscf_species *species = param->species + index;
    const km_block *blocks = species->blocks;
    KM_TRY(km_locate(param->text.context, param->text.path, species->entry->line,
                     index < param->polymers
                         ? km_mixture_add_polymer(mixture, species->count, blocks,
                                                  species->ensemble, species->amount)
                         : km_mixture_add_solvent(mixture, blocks->monomer, blocks->length,
                                                  species->ensemble, species->amount)));
  }
  return KM_OK;
}

km_status km_pscf_make_mixture(const km_pscf_param *param, km_mixture **mixture) {
  KM_TRY(
      km_mixture_create(param->text.context, param->model, param->monomers, param->kuhn, mixture));
  for (int row = 0; row < param->monomers; row++) {
    for (int column = 0; column <= row; column++) {
      const km_parameter chi = {KM_PARAMETER_CHI, {row, column}};
      KM_TRY(km_mixture_set(*mixture, chi, *km_pscf_param_value(param, chi)));
    }
  }
  return add_species(param, *mixture);
}
