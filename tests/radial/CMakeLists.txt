km_test(radial solver.c)
km_test(radial_files HOST files.c ../pscf/folder.c ../pscf/program.c)
target_link_libraries(test_radial_files PRIVATE PkgConfig::JANSSON)
target_compile_definitions(test_radial_files PRIVATE
  MICELLE="${PROJECT_SOURCE_DIR}/examples/micelle/")
add_dependencies(test_radial_files kmatter_program)
