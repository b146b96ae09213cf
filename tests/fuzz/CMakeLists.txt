add_library(fuzz_support STATIC fuzz.c)
target_include_directories(fuzz_support PUBLIC ..)
target_link_libraries(fuzz_support PUBLIC kmatter_static)

# km_fuzz(name [pattern...]) makes the target fuzz_NAME from NAME.c. Its seeds are the files of
# corpus/NAME, and those that match the patterns in examples/.
function(km_fuzz name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/examples/ OUTPUT_VARIABLE patterns)
  file(GLOB seeds CONFIGURE_DEPENDS corpus/${name}/* ${patterns})
  add_executable(fuzz_${name} ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  if(KMATTER_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    list(JOIN seeds "," list)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${name}.seeds ${list})
  else()
    target_link_libraries(fuzz_${name} PRIVATE fuzz_replay)
    add_test(NAME fuzz_${name}.cpu COMMAND fuzz_${name} ${seeds})
  endif()
endfunction()

add_library(fuzz_replay OBJECT replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_support)

km_fuzz(pscf_param */param diagrams/*)
km_fuzz(ebsd_map texture/*)
km_fuzz(orientation_table)
km_fuzz(texture_saved)
km_fuzz(material deform/*)
