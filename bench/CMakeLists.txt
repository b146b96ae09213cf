add_subdirectory(operators)
