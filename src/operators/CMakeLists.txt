add_subdirectory(augmentation)
add_subdirectory(matrix)
