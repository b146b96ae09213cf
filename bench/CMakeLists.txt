set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_subdirectory(harness)
add_subdirectory(operators)
add_subdirectory(scft)
