#include "files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "crystal/cell.h"
#include "start.h"

void bench_require(bool succeeded, const char *name) {
  if (!succeeded) {
    perror(name);
    exit(EXIT_FAILURE);
  }
}

void bench_enter(const char *folder) {
  bench_require((mkdir(folder, 0777) == 0 || errno == EEXIST) && chdir(folder) == 0, folder);
}

static const char *group_name(const bench_case *system) {
  return system->drops_symmetry ? "P_1" : system->phase->group;
}

static void write_mesh(FILE *file, const km_mesh *mesh) {
  fprintf(file, "mesh");
  for (int a = 0; a < mesh->dimension; a++) {
    fprintf(file, " %d", (int)mesh->size[a]);
  }
  fprintf(file, "\n");
}

static void write_param(FILE *file, const bench_case *system) {
  const bench_phase *phase = system->phase;
  fprintf(
      file,
      "System{\n  Mixture{\n    nMonomer 2\n    monomers[\n      %g\n      1\n    ]\n"
      "    nPolymer 1\n    Polymer{\n      type linear\n      nBlock 2\n"
      "      blocks[\n        0 %g\n        1 %g\n      ]\n      phi 1\n    }\n    ds 0.01\n  }\n"
      "  Interaction{\n    chi(\n      1 0 %g\n    )\n  }\n  Domain{\n    ",
      phase->kuhn, phase->fraction, 1 - phase->fraction, system->chi);
  write_mesh(file, &system->mesh);
  fprintf(file,
          "    lattice %s\n    groupName %s\n  }\n  AmIterator%s{\n"
          "    epsilon 1e-8\n    maxItr 2000\n    maxHist 50\n    isFlexible 1\n  }\n}\n",
          km_lattice_name(bench_start_cell(system).lattice), group_name(system),
          system->drops_symmetry ? "Grid" : "Basis");
}

static void write_command(FILE *file, const bench_case *system) {
  fputs(
      system->drops_symmetry
          ? "RGRID_TO_BASIS start.rf start.bf\nREAD_W_BASIS start.bf\nITERATE\nWRITE_W_RGRID w.rf\n"
          : "READ_W_BASIS start.bf\nITERATE\nWRITE_W_BASIS w.bf\n",
      file);
  fputs("FINISH\n", file);
}

static void write_basis_rows(FILE *file, const km_mesh *mesh, const km_basis *basis,
                             bench_field field) {
  fprintf(file, "N_basis %d\n", (int)field.count);
  for (int64_t f = 0; f < field.count; f++) {
    int32_t label[3];
    int64_t waves = 0;
    bench_check(km_basis_star(basis, f, label, &waves));
    fprintf(file, "%.10e %.10e", field.w[f], field.w[field.count + f]);
    for (int a = 0; a < mesh->dimension; a++) {
      fprintf(file, " %d", label[a]);
    }
    fprintf(file, " %d\n", (int)waves);
  }
}

static void write_grid_rows(FILE *file, const km_mesh *mesh, const km_basis *basis,
                            bench_field field) {
  const int64_t *size = mesh->size;
  const int64_t points = km_mesh_points(mesh);
  double *w = bench_padded(field, basis);
  double *grid = bench_host(2 * points, sizeof *grid);
  for (int m = 0; m < 2; m++) {
    bench_check(km_basis_to_grid(basis, w + m * km_basis_count(basis), grid + m * points));
  }
  write_mesh(file, mesh);
  for (int64_t row = 0; row < points; row++) {
    /* A file has its first axis fastest. */
    const int64_t at =
        (row % size[0] * size[1] + row / size[0] % size[1]) * size[2] + row / (size[0] * size[1]);
    fprintf(file, "%.10e %.10e\n", grid[at], grid[points + at]);
  }
  free(grid);
  free(w);
}

static void write_start(FILE *file, const bench_case *system) {
  const km_cell cell = bench_start_cell(system);
  const int parameters = km_lattice_parameter_count(cell.lattice);
  fprintf(file, "format 1 0\ndim %d\ncrystal_system %s\nN_cell_param %d\ncell_param",
          system->mesh.dimension, km_lattice_name(cell.lattice), parameters);
  for (int p = 0; p < parameters; p++) {
    fprintf(file, " %g", cell.parameters[p]);
  }
  fprintf(file, "\ngroup_name %s\nN_monomer 2\n", group_name(system));
  bench_case symmetric = *system;
  symmetric.drops_symmetry = false;
  km_basis *basis = bench_basis(&symmetric);
  const bench_field field = bench_start(system);
  (system->drops_symmetry ? write_grid_rows : write_basis_rows)(file, &system->mesh, basis, field);
  free(field.w);
  km_basis_destroy(basis);
}

static void write_file(const char *name, void (*fill)(FILE *file, const bench_case *system),
                       const bench_case *system) {
  FILE *file = fopen(name, "w");
  bench_require(file != NULL, name);
  fill(file, system);
  bench_require(!ferror(file) && fclose(file) == 0, name);
}

void bench_write_inputs(const bench_case *system) {
  write_file("param", write_param, system);
  write_file("command", write_command, system);
  write_file(system->drops_symmetry ? "start.rf" : "start.bf", write_start, system);
}
