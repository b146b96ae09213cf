/* UPF version 1: sections of lines, each with its values first and a comment after them. */
#include "core/arithmetic.h"
#include "formats/espresso/upf.h"

enum {
  FUNCTIONAL_COLUMNS = 20
};

static km_word first_word(km_tag *tag) {
  const km_word word = km_tag_word(tag);
  km_tag_line(tag);
  return word;
}

static km_status read_header(const km_tag *file, km_tag *tag, km_upf_header *header,
                             int *largest_momentum, km_pseudo *pseudo) {
  first_word(tag); /* the version */
  header->element = first_word(tag);
  const km_word kind = first_word(tag);
  header->is_ultrasoft = km_word_is(kind, "US");
  header->is_paw = km_word_is(kind, "PAW");
  header->is_coulomb = km_word_is(kind, "1/r");
  header->has_core = km_word_is_true(first_word(tag));
  km_tag_is_spent(tag);
  header->functional = km_tag_line(tag);
  header->functional.length = (int)km_min(header->functional.length, FUNCTIONAL_COLUMNS);
  KM_TRY(km_tag_real(tag, first_word(tag), "the valence", &pseudo->valence));
  first_word(tag); /* the atom's energy */
  first_word(tag); /* suggested cutoffs */
  KM_TRY(km_tag_integer(tag, first_word(tag), "the largest l", -1, KM_UPF_MAX_CHANNELS / 2 - 1,
                        largest_momentum));
  KM_TRY(km_tag_integer(tag, first_word(tag), "the size of the mesh", 4, KM_MAX_PSEUDO_POINTS,
                        &header->points));
  KM_TRY(km_tag_integer(tag, km_tag_word(tag), "the number of orbitals", 0, KM_UPF_MAX_ORBITALS,
                        &pseudo->orbitals));
  KM_TRY(km_tag_integer(tag, first_word(tag), "the number of projectors", 0,
                        KM_MAX_RADIAL_FUNCTIONS, &pseudo->projectors));
  header->has_spin_orbit = false;
  if (km_tag_exists(file, "PP_ADDINFO")) {
    /* Its first line is an orbital's label, n, l and j, and j is 0 without spin-orbit terms. */
    km_tag extra;
    double j = 0;
    KM_TRY(km_tag_find(file, "PP_ADDINFO", &extra));
    for (int column = 0; column < 3; column++) {
      km_tag_word(&extra);
    }
    KM_TRY(km_tag_reals(&extra, 1, &j));
    header->has_spin_orbit = j != 0;
  }
  return KM_OK;
}

static km_status read_projector(km_tag *nonlocal, int n, km_pseudo *pseudo) {
  km_tag tag;
  int points = 0;
  KM_TRY(km_tag_take(nonlocal, "PP_BETA", &tag));
  km_tag_word(&tag);
  KM_TRY(km_tag_integer(&tag, first_word(&tag), "l", 0, KM_MAX_ANGULAR_MOMENTUM,
                        &pseudo->projector_momenta[n]));
  KM_TRY(km_tag_integer(&tag, first_word(&tag), "the number of points", 1, (int)pseudo->points,
                        &points));
  pseudo->projector_points = km_max(pseudo->projector_points, points);
  return km_tag_reals(&tag, points, pseudo->projector_values + n * pseudo->points);
}

static km_status read_strengths(const km_tag *nonlocal, km_pseudo *pseudo) {
  const int size = pseudo->projectors;
  km_tag tag;
  int entries = 0;
  KM_TRY(km_tag_find(nonlocal, "PP_DIJ", &tag));
  KM_TRY(km_tag_integer(&tag, first_word(&tag), "the number of entries", 0, size * size, &entries));
  for (int entry = 0; entry < entries; entry++) {
    int n = 0;
    int m = 0;
    double value = 0;
    KM_TRY(km_tag_integer(&tag, km_tag_word(&tag), "a row", 1, size, &n));
    KM_TRY(km_tag_integer(&tag, km_tag_word(&tag), "a column", 1, size, &m));
    KM_TRY(km_tag_real(&tag, first_word(&tag), "a value", &value));
    pseudo->strengths[(n - 1) * size + m - 1] = value;
    pseudo->strengths[(m - 1) * size + n - 1] = value;
  }
  return KM_OK;
}

static km_status read_series(km_tag *charges, km_upf_series *series) {
  KM_TRY(km_tag_integer(charges, first_word(charges), "nqf", 0, KM_UPF_MAX_TERMS, &series->terms));
  if (series->terms == 0) {
    return KM_OK;
  }
  km_tag tag;
  KM_TRY(km_tag_take(charges, "PP_RINNER", &tag));
  for (int channel = 0; channel < series->channels; channel++) {
    km_tag_word(&tag);
    KM_TRY(km_tag_real(&tag, first_word(&tag), "a radius", &series->radii[channel]));
  }
  return KM_OK;
}

static km_status read_pair(km_tag *charges, int n, int m, const km_upf_series *series,
                           km_pseudo *pseudo) {
  double coefficients[KM_UPF_MAX_CHANNELS * KM_UPF_MAX_TERMS];
  int index = 0;
  KM_TRY(km_tag_integer(charges, km_tag_word(charges), "i", n + 1, n + 1, &index));
  KM_TRY(km_tag_integer(charges, first_word(charges), "j", m + 1, m + 1, &index));
  first_word(charges); /* the integral of Q, which the solver takes from Q itself */
  KM_TRY(km_upf_read_charge(charges, pseudo, n, m));
  if (series->terms > 0) {
    km_tag tag;
    KM_TRY(km_tag_take(charges, "PP_QFCOEF", &tag));
    KM_TRY(km_tag_reals(&tag, (int64_t)series->channels * series->terms, coefficients));
  }
  km_upf_spread_charge(pseudo, n, m, series, coefficients);
  return KM_OK;
}

static km_status read_charges(const km_tag *nonlocal, int largest_momentum, km_pseudo *pseudo) {
  km_tag charges;
  km_upf_series series = {.channels = (int)km_max(2 * largest_momentum + 1, 0)};
  KM_TRY(km_tag_find(nonlocal, "PP_QIJ", &charges));
  KM_TRY(km_upf_allocate_charges(&charges, pseudo));
  KM_TRY(read_series(&charges, &series));
  for (int n = 0; n < pseudo->projectors; n++) {
    for (int m = n; m < pseudo->projectors; m++) {
      KM_TRY(read_pair(&charges, n, m, &series, pseudo));
    }
  }
  return KM_OK;
}

/* After its counts and a caption, the header lists each orbital's label, l and occupation. */
static km_status read_orbitals(const km_tag *file, km_tag *header, km_pseudo *pseudo) {
  km_tag tag;
  KM_TRY(km_tag_find(file, "PP_PSWFC", &tag));
  first_word(header);
  for (int orbital = 0; orbital < pseudo->orbitals; orbital++) {
    km_tag_word(header);
    KM_TRY(km_tag_integer(header, km_tag_word(header), "an orbital's l", 0, KM_MAX_ANGULAR_MOMENTUM,
                          &pseudo->orbital_momenta[orbital]));
    KM_TRY(km_tag_real(header, first_word(header), "an occupation",
                       &pseudo->orbital_occupations[orbital]));
    first_word(&tag);
    KM_TRY(km_tag_reals(&tag, pseudo->points, pseudo->orbital_values + orbital * pseudo->points));
  }
  return KM_OK;
}

km_status km_upf_read_version_1(const km_tag *file, km_tag *header, km_pseudo *pseudo) {
  km_upf_header facts;
  int largest_momentum = 0;
  KM_TRY(read_header(file, header, &facts, &largest_momentum, pseudo));
  KM_TRY(km_upf_read_common(file, &facts, pseudo));
  if (pseudo->projectors > 0) {
    km_tag nonlocal;
    KM_TRY(km_tag_find(file, "PP_NONLOCAL", &nonlocal));
    for (int n = 0; n < pseudo->projectors; n++) {
      KM_TRY(read_projector(&nonlocal, n, pseudo));
    }
    KM_TRY(read_strengths(&nonlocal, pseudo));
    if (facts.is_ultrasoft) {
      KM_TRY(read_charges(&nonlocal, largest_momentum, pseudo));
    }
  }
  return pseudo->orbitals > 0 ? read_orbitals(file, header, pseudo) : KM_OK;
}
