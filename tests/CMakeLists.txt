add_library(test_support STATIC support/support.c)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA m)

# km_test(name [INTERNAL] [HOST|GPU] source...) makes one program and runs it on each back end.
# INTERNAL reaches the library's internals; HOST is for code that never touches a device, and
# GPU for tests that need one.
function(km_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "INTERNAL;HOST;GPU" "" "")
  add_executable(test_${name} ${test_UNPARSED_ARGUMENTS})
  target_link_libraries(test_${name} PRIVATE test_support
    $<IF:$<BOOL:${test_INTERNAL}>,kmatter_static,kmatter>)
  set_target_properties(test_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests BUILD_RPATH "$ORIGIN/..")
  add_dependencies(test_${name} kmatter)
  if(NOT test_GPU)
    add_test(NAME ${name}.cpu COMMAND test_${name} cpu)
  endif()
  if(NOT test_HOST AND NOT test_GPU)
    add_test(NAME ${name}.portable COMMAND test_${name} cpu)
    set_tests_properties(${name}.portable PROPERTIES ENVIRONMENT KMATTER_ISA=portable)
  endif()
  if(NOT test_HOST)
    add_test(NAME ${name}.cuda COMMAND test_${name} cuda)
    set_tests_properties(${name}.cuda PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

add_subdirectory(core)
add_subdirectory(crystal)
add_subdirectory(operators)
add_subdirectory(scft)
add_subdirectory(pscf)
