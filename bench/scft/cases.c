#include "cases.h"

#include <string.h>

static const bench_phase lamella = {"P_-1", 0.5, 1, .stars = {0.3}};
static const bench_phase cylinders = {"p_6_m_m", 0.3, 1, .stars = {0.3}};
static const bench_phase gyroid = {"I_a_-3_d", 0.36, 1, .stars = {-0.28, -0.1}};
static const bench_phase bcc = {"I_m_-3_m", 0.19, 1, .sites = {{2, {0, 0, 0}}}};

/* The Wyckoff positions of Cr3Si and of the sigma phase of FeCr. */
static const bench_phase a15 = {"P_m_-3_n", 0.25, 2,
                                .sites = {{2, {0, 0, 0}}, {6, {0.25, 0, 0.5}}}};
static const bench_phase sigma = {"P_42%m_n_m", 0.25, 2,
                                  .sites = {{2, {0, 0, 0}},
                                            {4, {0.399, 0.399, 0}},
                                            {8, {0.463, 0.131, 0}},
                                            {8, {0.739, 0.066, 0}},
                                            {8, {0.183, 0.183, 0.252}}}};

const bench_case bench_cases[BENCH_CASES] = {
    {"hex-64",
     &cylinders,
     30,
     {KM_LATTICE_HEXAGONAL_2D, {1.89}},
     {2, {64, 64}},
     {2, {32, 32}},
     false,
     3.64579087801,
     {0.771, 1.07, 0}},
    {"gyroid-32",
     &gyroid,
     20,
     {KM_LATTICE_CUBIC, {3.89}},
     {3, {32, 32, 32}},
     {3, {24, 24, 24}},
     false,
     2.93377934381,
     {1.335, 1.73, 5.01}},
    {"bcc-48",
     &bcc,
     30,
     {KM_LATTICE_CUBIC, {1.90}},
     {3, {48, 48, 48}},
     {3, {32, 32, 32}},
     false,
     3.24796989456,
     {2.232, 2.75, 5.25}},
    {"gyroid-64",
     &gyroid,
     30,
     {KM_LATTICE_CUBIC, {4.34}},
     {3, {64, 64, 64}},
     {3, {32, 32, 32}},
     false,
     3.74253175026,
     {2.351, 3.19, 10.25}},
    {"a15-64",
     &a15,
     25,
     {KM_LATTICE_CUBIC, {4.88}},
     {3, {64, 64, 64}},
     {3, {32, 32, 32}},
     false,
     3.21843571425,
     {3.19, 3.84, 14.6}},
    {"sigma-64",
     &sigma,
     25,
     {KM_LATTICE_TETRAGONAL, {9.36, 4.93}},
     {3, {64, 64, 32}},
     {3, {48, 48, 24}},
     false,
     3.21798966398,
     {18.87, 19.36, 17.11}},
    {"p1-grid-32",
     &gyroid,
     20,
     {KM_LATTICE_CUBIC, {3.89}},
     {3, {32, 32, 32}},
     {3, {24, 24, 24}},
     true,
     2.93377934617,
     {10.4, 10.96, 5.94}},
    {"sigma-128",
     &sigma,
     25,
     {KM_LATTICE_TETRAGONAL, {9.36, 4.93}},
     {3, {128, 128, 64}},
     {3, {48, 48, 24}},
     false,
     3.2179994491,
     {25.59, 28.19, 0}},
};

const bench_case bench_lamella = {
    "lamella-64", &lamella, 20, {KM_LATTICE_LAMELLAR, {1.65}}, {1, {64}}, .coarse = {1, {32}}};

const bench_case *bench_find_case(const char *name) {
  for (int i = 0; i < BENCH_CASES; i++) {
    if (strcmp(bench_cases[i].name, name) == 0) {
      return &bench_cases[i];
    }
  }
  return NULL;
}
