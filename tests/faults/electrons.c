/* The scenarios of density functional theory: a pair of made-up atoms in a small cell. */
#include <stdio.h>
#include <unistd.h>

#include "faults/scenarios.h"

/* Ultrasoft, with a core, on a mesh so coarse that its tables take no time. */
static const char pseudo[] =
    "<UPF version='2.0.1'><PP_HEADER element='H' pseudo_type='US' is_ultrasoft='T'\n"
    "core_correction='T' functional='PBE' z_valence='1' mesh_size='7' number_of_wfc='1'\n"
    "number_of_proj='1'/><PP_MESH><PP_R>0 .5 1 1.5 2 2.5 3</PP_R>\n"
    "<PP_RAB>.5 .5 .5 .5 .5 .5 .5</PP_RAB></PP_MESH><PP_NLCC>.1 .05 .01 0 0 0 0</PP_NLCC>\n"
    "<PP_LOCAL>-2.26 -2.08 -1.69 -1.29 -1 -.8 -.67</PP_LOCAL>\n"
    "<PP_NONLOCAL><PP_BETA.1 angular_momentum='0'>0 .4 .4 .2 0 0 0</PP_BETA.1><PP_DIJ>1</PP_DIJ>\n"
    "<PP_AUGMENTATION q_with_l='T'><PP_QIJL.1.1.0>0 .02 .03 .01 0 0 0</PP_QIJL.1.1.0>\n"
    "</PP_AUGMENTATION></PP_NONLOCAL>\n"
    "<PP_PSWFC><PP_CHI.1 l='0' occupation='1'>0 .4 .4 .2 0 0 0</PP_CHI.1></PP_PSWFC>\n"
    "<PP_RHOATOM>0 .45 .85 .55 .15 0 0</PP_RHOATOM></UPF>\n";

static void put_input(const char *folder, const char *control, const char *system,
                      const char *points) {
  char text[1024];
  snprintf(text, sizeof text,
           "&CONTROL %s, outdir = '%s', pseudo_dir = '%s' /\n"
           "&SYSTEM ibrav = 1, celldm(1) = 4, nat = 2, ntyp = 1, ecutwfc = 4, %s /\n"
           "&ELECTRONS conv_thr = 1e-2 /\n&IONS /\n&CELL press_conv_thr = 1e4 /\n"
           "ATOMIC_SPECIES\nH 1 H.upf\nATOMIC_POSITIONS bohr\nH 0 0 0\nH 0 0 1.4\nK_POINTS %s\n",
           control, folder, folder, system, points);
  put_file("pw.in", text);
  put_file("H.upf", pseudo);
}

void put_scf(const char *folder) {
  put_input(folder, "tprnfor = .true., tstress = .true.",
            "occupations = 'smearing', degauss = 0.05, nbnd = 2, nspin = 2, "
            "starting_magnetization(1) = 0.5",
            "automatic\n1 1 1 0 0 0");
}

/* It reads the restart file of an earlier run. */
void put_bands(const char *folder) {
  static trial own;
  own = (trial){.context = test_context, .folder = folder};
  put_input(folder, "calculation = 'scf'", "nbnd = 1", "automatic\n1 1 1 0 0 0");
  assert_int_equal(chdir(".."), 0);
  assert_ok(run_espresso(&own));
  assert_int_equal(chdir(folder), 0);
  put_input(folder, "calculation = 'nscf'", "nbnd = 2, occupations = 'tetrahedra'",
            "automatic\n2 2 2 0 0 0");
}

/* A path through the zone. */
void put_band_path(const char *folder) {
  put_bands(folder);
  edit_file("pw.in", "'nscf'", "'bands'");
  edit_file("pw.in", ", occupations = 'tetrahedra'", "");
  edit_file("pw.in", "automatic\n2 2 2 0 0 0", "crystal_b\n2\n0 0 0 2 ! G\n0.5 0 0 1 ! X");
}

void put_space_group(const char *folder) {
  put_input(folder, "calculation = 'scf'",
            "space_group = 221, ecutrho = 32, nbnd = 2, occupations = 'tetrahedra_opt'",
            "automatic\n2 2 2 0 0 0");
  edit_file("pw.in", "bohr\nH 0 0 0\nH 0 0 1.4", "crystal_sg\nH 0 0 0\nH 0.5 0.5 0.5");
}

/* Enough that a GPU takes cuSOLVER. */
void put_many_bands(const char *folder) {
  put_input(folder, "calculation = 'scf'", "nbnd = 30", "automatic\n1 1 1 1 1 1");
  edit_file("pw.in", "ecutwfc = 4", "ecutwfc = 25");
  edit_file("pw.in", "1e-2", "1");
}

void put_relaxation(const char *folder) {
  put_input(folder,
            "calculation = 'vc-relax', restart_mode = 'restart', forc_conv_thr = 0.7, "
            "etot_conv_thr = 1",
            "nbnd = 1", "gamma");
}

static km_status run_input(trial *own, km_espresso_options *options) {
  const path json = in_folder(own, "result.json");
  options->json_path = json.text;
  options->dos_step = 2;
  options->on_log = keep_text;
  options->user = own;
  return km_espresso_run(own->context, in_folder(own, "pw.in").text, options);
}

km_status run_espresso(trial *own) {
  km_espresso_options options;
  km_espresso_options_init(&options);
  return run_input(own, &options);
}

km_status run_espresso_with_tables(trial *own) {
  const path files[] = {in_folder(own, "density.cube"), in_folder(own, "potential.cube"),
                        in_folder(own, "average.csv"), in_folder(own, "dos.dat")};
  km_espresso_options options;
  km_espresso_options_init(&options);
  options.density_path = files[0].text;
  options.potential_path = files[1].text;
  options.average_path = files[2].text;
  options.average_axis = 3;
  options.dos_path = files[3].text;
  return run_input(own, &options);
}
