#include "simulation/melt.h"

#include <math.h>
#include <stdio.h>

/* Tests of messages rely on the numbers of these lines. */
static const char param[] =
    "System{\n"
    "Mixture{ nMonomer 2 monomers[ 1.0 1.1 ] nPolymer 1\n"
    "Polymer{ nBlock 2 blocks[ 0 0.4 1 0.6 ] phi 1.0 }\n"
    "vMonomer 0.002 ds 0.1 }\n"
    "Interaction{ chi( 1 0 9.0 ) }\n" /* 5 */
    "Domain{ mesh 6 4 lattice rectangular }\n"
    "BdSimulator{ seed 7\n"
    "LMBdStep{ mobility 0.01 }\n"
    "LrAmCompressor{ epsilon 1e-6 }\n"
    "EinsteinCrystal{ lambda 0.7 epsilon[ 5.0 ] referenceFieldFileName crystal.rf }\n" /* 10 */
    "AnalyzerManager{\n"
    "HamiltonianAnalyzer{ outputFileName energy nSamplePerOutput 3 }\n"
    "MaxOrderParameter{ outputFileName max }\n"
    "FourthOrderParameter{ outputFileName fourth }\n"
    "ChiDerivative{ outputFileName chi }\n" /* 15 */
    "ConcentrationDerivative{ outputFileName concentration }\n"
    "PerturbationDerivative{ outputFileName lambda }\n"
    "BinaryStructureFactorGrid{ outputFileName structure }\n"
    "TrajectoryWriter{ interval 2 outputFileName w_frames }\n"
    "ConcentrationWriter{ interval 2 outputFileName c_frames }\n" /* 20 */
    "StepLogger{ interval 4 }\n"
    "} } }\n";

static FILE *start_field(const char *path) {
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs("format 1 0\ndim 2\ncrystal_system rectangular\nN_cell_param 2\ncell_param 1.5 1.2\n"
        "N_monomer 2\n",
        file);
  return file;
}

static void put_rows(FILE *file, int frame) {
  fputs("mesh 6 4\n", file);
  for (int point = 0; point < 24; point++) {
    fprintf(file, "%.4f %.4f\n", sin(0.7 * point * point + frame), cos(point + 0.3 * frame));
  }
}

void put_melt(const char *commands) {
  put_file("param", param);
  put_file("command", commands);
  for (int index = 0; index < 2; index++) {
    FILE *file = start_field(index == 0 ? "w.rf" : "crystal.rf");
    put_rows(file, 10 + index);
    fclose(file);
  }
  FILE *file = start_field("frames");
  for (int frame = 0; frame < 6; frame++) {
    fprintf(file, "i = %d\n", 100 * frame);
    put_rows(file, frame);
  }
  fclose(file);
}

void use_monte_carlo(void) {
  edit_file("param", "BdSimulator", "McSimulator");
  edit_file("param", "LMBdStep{ mobility 0.01 }",
            "McMoveManager{ ForceBiasMove{ probability 3 mobility 0.01 } "
            "RealMove{ probability 1 sigma 0.1 } }");
}

void add_ramp(int count, const char *rows) {
  char text[256];
  snprintf(text, sizeof text, "LinearRamp{ nParameter %d parameters[ %s ] } AnalyzerManager{",
           count, rows);
  edit_file("param", "AnalyzerManager{", text);
}
