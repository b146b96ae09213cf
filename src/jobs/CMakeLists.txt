add_subdirectory(deform)
add_subdirectory(diagram)
add_subdirectory(phase)
add_subdirectory(radial)
km_sources(pscf/check.c pscf/convert.c pscf/files.c pscf/output.c pscf/reshape.c pscf/result.c
  pscf/confinement.c pscf/run.c pscf/solve.c pscf/state.c)
add_subdirectory(espresso)
km_sources(field.c outputs.c)
add_subdirectory(texture)
km_sources(pscf/simulate.c pscf/simulation_check.c pscf/simulation_checkpoint.c
  pscf/simulation_report.c pscf/simulation_state.c pscf/analyzers/analyzers.c
  pscf/analyzers/growing.c pscf/analyzers/summary.c)
