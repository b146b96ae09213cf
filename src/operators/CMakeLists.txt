add_subdirectory(augmentation)
add_subdirectory(matrix)
add_subdirectory(harmonics)
