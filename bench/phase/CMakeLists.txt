add_executable(bench_phase grid.c)
target_link_libraries(bench_phase PRIVATE kmatter_static)
# It loads the plug-ins from the folder above its own.
add_dependencies(bench_phase kmatter)
set_target_properties(bench_phase PROPERTIES BUILD_RPATH "$ORIGIN/..")
