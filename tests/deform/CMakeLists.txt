km_test(taylor taylor.c)
km_test(deform_command command.c ../pscf/folder.c ../pscf/program.c)
target_link_libraries(test_deform_command PRIVATE PkgConfig::JANSSON)
add_dependencies(test_deform_command kmatter_program)
