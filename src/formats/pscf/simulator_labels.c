/* The labels of the simulator block. */
#include "formats/pscf/label_rows.h"
#include "formats/pscf/simulator.h"

#define REPEATED(text, labels) OPTIONAL(text, BLOCK), .repeats = true, .contents = (labels)

static const km_pscf_label step_labels[] = {{REQUIRED("mobility", REAL)}, {0}};

static const km_pscf_label real_move_labels[] = {
    {REQUIRED("probability", REAL)}, {REQUIRED("sigma", REAL)}, {0}};

static const km_pscf_label biased_move_labels[] = {
    {REQUIRED("probability", REAL)}, {REQUIRED("mobility", REAL)}, {0}};

static const km_pscf_label move_labels[] = {
    {REPEATED("RealMove", real_move_labels)}, {REPEATED("ForceBiasMove", biased_move_labels)}, {0}};

static const km_pscf_label compressor_labels[] = {
    {REQUIRED("epsilon", REAL)},
    {OPTIONAL("maxItr", INTEGER)},
    {OPTIONAL("maxHist", INTEGER)},
    {OPTIONAL("verbose", INTEGER)},
    {OPTIONAL("hasAmTest", FLAG), .is_rare = true},
    {OPTIONAL("errorType", NAME)},
    {OPTIONAL("lambda", REAL), .is_rare = true},
    {OPTIONAL("useLambdaRamp", FLAG), .is_rare = true},
    {OPTIONAL("r", REAL), .is_rare = true},
    {0},
};

static const km_pscf_label crystal_labels[] = {
    {REQUIRED("lambda", REAL)},
    {OPTIONAL("epsilon", LIST)},
    {REQUIRED("referenceFieldFileName", NAME)},
    {0},
};

static const km_pscf_label ramp_labels[] = {
    {REQUIRED("nParameter", INTEGER)}, {REQUIRED("parameters", LIST), .holds_names = true}, {0}};

static const km_pscf_label average_labels[] = {
    {OPTIONAL("interval", INTEGER)},
    {REQUIRED("outputFileName", NAME)},
    {OPTIONAL("nSamplePerOutput", INTEGER)},
    {0},
};

static const km_pscf_label structure_labels[] = {
    {OPTIONAL("interval", INTEGER)},
    {REQUIRED("outputFileName", NAME)},
    {OPTIONAL("nSamplePerBlock", INTEGER)},
    {0},
};

static const km_pscf_label writer_labels[] = {
    {OPTIONAL("interval", INTEGER)}, {REQUIRED("outputFileName", NAME)}, {0}};

static const km_pscf_label logger_labels[] = {{OPTIONAL("interval", INTEGER)}, {0}};

const km_pscf_label km_pscf_analyzer_labels[] = {
    {REPEATED("HamiltonianAnalyzer", average_labels)},
    {REPEATED("MaxOrderParameter", average_labels)},
    {REPEATED("FourthOrderParameter", average_labels)},
    {REPEATED("ChiDerivative", average_labels)},
    {REPEATED("ConcentrationDerivative", average_labels)},
    {REPEATED("PerturbationDerivative", average_labels)},
    {REPEATED("BinaryStructureFactorGrid", structure_labels)},
    {REPEATED("TrajectoryWriter", writer_labels)},
    {REPEATED("ConcentrationWriter", writer_labels)},
    {REPEATED("StepLogger", logger_labels)},
    {OPTIONAL("baseInterval", INTEGER)},
    {0},
};

const km_pscf_label km_pscf_simulator_labels[] = {
    {OPTIONAL("seed", INTEGER)},
    {OPTIONAL("BdStep", BLOCK), .contents = step_labels,
     .synonyms = {"ExplicitBdStep", "PredCorrBdStep", "LMBdStep"}},
    {OPTIONAL("McMoveManager", BLOCK), .contents = move_labels},
    {OPTIONAL("Compressor", BLOCK), .contents = compressor_labels,
     .synonyms = {"LrAmCompressor", "AmCompressor", "LrCompressor"}},
    {OPTIONAL("Perturbation", BLOCK), .contents = crystal_labels,
     .synonyms = {"EinsteinCrystal", "EinsteinCrystalPerturbation"}},
    {OPTIONAL("Ramp", BLOCK), .contents = ramp_labels, .synonyms = {"LinearRamp"}},
    {OPTIONAL("AnalyzerManager", BLOCK), .contents = km_pscf_analyzer_labels},
    {0},
};
