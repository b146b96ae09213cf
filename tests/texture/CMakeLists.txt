km_test(texture_densities densities.c plain.c)
km_test(texture_properties properties.c plain.c)
km_test(texture_job job.c plain.c ../pscf/folder.c ../pscf/program.c)
target_link_libraries(test_texture_job PRIVATE PkgConfig::JANSSON)
add_dependencies(test_texture_job kmatter_program)
# Beside the program, so that a build can be moved to the machine that tests it.
foreach(name titanium.ang titanium.ctf)
  configure_file(${PROJECT_SOURCE_DIR}/examples/texture/${name} ${PROJECT_BINARY_DIR}/tests COPYONLY)
endforeach()
