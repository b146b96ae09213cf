/* A made-up crystal, and its augmentation charges straight from their definition in long double.
 * Nothing here shares a method with the library. */
#ifndef KM_TESTS_OPERATORS_PLAIN_AUGMENTATION_H
#define KM_TESTS_OPERATORS_PLAIN_AUGMENTATION_H

#include "operands.h"

#define PI_LONG 3.14159265358979323846264338327950288L

enum {
  MAX_PAIRS = 32 * 33 / 2
};

/* R_lm in the direction of `vector`, from Rodrigues' formula. */
long double plain_harmonic(int l, int m, const long double vector[3]);

typedef struct crystal {
  /* Given: */
  const char *shells; /* a letter, of "spdf", for each radial function */
  int64_t atoms, waves;
  int components;
  bool half_sphere;
  /* Made up: */
  int angular_momenta[KM_MAX_RADIAL_FUNCTIONS];
  km_species_shape shape;
  double *table;
  int32_t *miller; /* wave 0 is G = 0, and waves 1 and 2 lie along +z and -z */
  double cell[9];  /* triclinic */
  double *positions;
  km_species *species;
  km_augmentation *plan;
  int64_t pairs;
  double weights[MAX_PAIRS];
} crystal;

void crystal_create(crystal *made);
void crystal_destroy(crystal *made);

/* Another plan for the same crystal. */
km_status crystal_plan(const crystal *made, km_context *context, km_augmentation **plan);

long double plain_volume(const crystal *made);

/* Q_p(G) of every pair. */
void plain_charges(const crystal *made, int64_t wave, exact *charges);

/* exp(i G.t) */
exact plain_phase(const crystal *made, int64_t wave, int64_t atom);

#endif
