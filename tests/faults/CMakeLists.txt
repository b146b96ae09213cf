add_library(scenarios OBJECT electrons.c grains.c operators.c polymers.c scenarios.c snapshot.c
  ../pscf/folder.c ../pscf/program.c ../simulation/melt.c)
target_link_libraries(scenarios PUBLIC test_support kmatter_internal_headers PkgConfig::JANSSON)

km_test(failures INTERNAL ANY_ISA failures.c clock.c device.c disk.c host.c injection.c)
km_test(threads INTERNAL ANY_ISA threads.c clock.c)
km_test(signals INTERNAL HOST signals.c)
km_test(surroundings INTERNAL HOST surroundings.c)
km_test(gpu INTERNAL GPU gpu.c clock.c)
foreach(test failures threads signals surroundings gpu)
  target_link_libraries(test_${test} PRIVATE scenarios)
endforeach()
add_dependencies(test_signals kmatter_program)
add_dependencies(test_surroundings kmatter_program)

set(wrapped km_seconds km_pool_host km_pool_device km_pool_upload
  malloc calloc realloc posix_memalign strdup free fopencookie pthread_create json_loadb json_loadf
  fopen fdopen open fflush fclose fsync linkat rename)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(test_failures PRIVATE ${wrapped})
target_link_options(test_threads PRIVATE LINKER:--wrap=km_seconds)
target_link_options(test_gpu PRIVATE LINKER:--wrap=km_seconds)
set_target_properties(test_failures PROPERTIES ENABLE_EXPORTS ON)

# More than a thousand runs of tiny jobs would spend much of their time on a disk, and on the fresh
# pages that AddressSanitizer takes until its quarantine is full.
if(IS_DIRECTORY /dev/shm)
  set_tests_properties(failures.cpu failures.cuda PROPERTIES
    ENVIRONMENT "TMPDIR=/dev/shm;ASAN_OPTIONS=quarantine_size_mb=16")
endif()
