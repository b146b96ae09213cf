/* PSCF's command files: read, checked whole, and run if small. A word in the file, as in a comment,
 * picks the parameters. */
#include <string.h>

#include "fuzz/pscf_job.h"

#define CHEMISTRY                                                                                  \
  "System{ Mixture{ nMonomer 2 monomers[ 1 1.1 ] nPolymer 1 nSolvent 1\n"                          \
  "Polymer{ nBlock 2 blocks[ 0 0.4 1 0.6 ] phi 0.9 } Solvent{ monomerId 1 size 0.1 phi 0.1 }\n"    \
  "vMonomer 0.001 ds 0.2 } Interaction{ chi( 1 0 5 ) }\n"                                          \
  "Iterator{ epsilon 1e-2 } Sweep{ ns 1 nParameter 1 parameters[ block 0 0 -0.15 ] }\n"

static const struct {
  const char *word, *param;
} systems[] = {
    {"guess.w", CHEMISTRY "Domain{ mode spherical xMax 2 nx 5 } }"},
    {"film", CHEMISTRY "Domain{ mesh 8 lattice lamellar groupName P_-1 }\n"
                       "FilmEnvironment{ normalVecId 0 interfaceThickness 0.5\n"
                       "excludedThickness 0.6 fBulk 1 chiBottom[ 0 1 ] chiTop[ 0 1 ] } }"},
    {"plane", CHEMISTRY "Domain{ mesh 4 3 lattice oblique groupName p_1 } }"},
    {"", CHEMISTRY "Domain{ mesh 4 lattice lamellar groupName P_-1 }\n"
                   "BdSimulator{ seed 1 LMBdStep{ mobility 0.001 } LrAmCompressor{ epsilon 0.01 }\n"
                   "LinearRamp{ nParameter 1 parameters[ v_monomer -0.0004 ] }\n"
                   "AnalyzerManager{ ChiDerivative{ outputFileName chi } } } }"},
};

#define HEADER "dim 1 crystal_system lamellar cell_param 1.6 N_monomer "

static void put_files(void) {
  km_pscf_param param;
  fuzz_require(km_pscf_read_param(fuzz_context(), "param", &param) == KM_OK);
  fuzz_put_field(&param);
  km_pscf_release_param(&param);
  fuzz_text_file("guess.bf", HEADER "2 N_basis 2\n1 2 0 1\n-0.5 0.5 1 2\n");
  fuzz_text_file("mask.bf", HEADER "1 N_basis 2\n0.9 0 1\n0.05 1 2\n");
  fuzz_text_file("frames",
                 HEADER "2\ni = 0\nmesh 4\n0 1 1 0 0 1 1 1\ni = 1\nmesh 4\n1 1 1 0 0 0 1 1");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_enter(40);
  int index = 0;
  while (systems[index].word[0] != '\0' &&
         memmem(data, size, systems[index].word, strlen(systems[index].word)) == NULL) {
    index++;
  }
  fuzz_text_file("param", systems[index].param);
  fuzz_file("command", data, size);
  put_files();
  fuzz_run_job(!fuzz_names_folder(data, size));
  fuzz_leave();
  return 0;
}
