add_executable(bench_scft cases.c claims.c files.c floor.c main.c problem.c process.c start.c)
target_link_libraries(bench_scft PRIVATE kmatter_static bench_harness)
# It runs the program, and loads the plug-ins, from the folder above its own.
add_dependencies(bench_scft kmatter_program)
set_target_properties(bench_scft PROPERTIES BUILD_RPATH "$ORIGIN/..")
