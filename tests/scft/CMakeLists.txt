add_library(test_scft_fixture STATIC fixture.c plain.c ../crystal/geometry.c)
target_link_libraries(test_scft_fixture PUBLIC test_support)

function(km_scft_test name)
  km_test(scft_${name} ${ARGN} ${name}.c)
  target_link_libraries(test_scft_${name} PRIVATE test_scft_fixture)
endfunction()

km_scft_test(propagator)
km_scft_test(paths INTERNAL)
km_scft_test(theory)
