# km_example(name) builds c/<name>.c against the public interface alone, and runs it as a test.
# The program takes the back end, cpu (the default) or cuda, and exits with 0 if its result is
# right, or else with the km_status that stopped it. So KM_ERROR_DEVICE, no GPU, skips the test.
function(km_example name)
  add_executable(example_${name} c/${name}.c)
  target_link_libraries(example_${name} PRIVATE kmatter m)
  set_target_properties(example_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  add_test(NAME example_${name}.cpu COMMAND example_${name} cpu)
  add_test(NAME example_${name}.cuda COMMAND example_${name} cuda)
  set_tests_properties(example_${name}.cuda PROPERTIES SKIP_RETURN_CODE 4)
endfunction()

km_example(wave_list)
km_example(propagator)
km_example(scft)
km_example(batch)
km_example(fts)
km_example(dft)
km_example(augmentation)
km_example(matrix)
km_example(harmonics)
