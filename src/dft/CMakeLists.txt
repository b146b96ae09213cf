# Each part of the solver lists its files in its own folder.
add_subdirectory(bands)
add_subdirectory(ions)
add_subdirectory(zone)
