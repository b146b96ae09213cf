add_library(bench_scft_runs STATIC cases.c files.c problem.c process.c start.c)
target_link_libraries(bench_scft_runs PUBLIC kmatter_static bench_harness)
add_executable(bench_scft batch.c claims.c roofline.c main.c)
target_link_libraries(bench_scft PRIVATE bench_scft_runs)
# It runs the program, and loads the plug-ins, from the folder above its own.
add_dependencies(bench_scft kmatter_program)
set_target_properties(bench_scft PROPERTIES BUILD_RPATH "$ORIGIN/..")
