add_library(test_fts_fixture OBJECT fixture.c)
target_link_libraries(test_fts_fixture PUBLIC test_support)

foreach(name hamiltonian sampling steps)
  km_test(fts_${name} INTERNAL ${name}.c)
  target_link_libraries(test_fts_${name} PRIVATE test_fts_fixture test_scft_fixture)
endforeach()
