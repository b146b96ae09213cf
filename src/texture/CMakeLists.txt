km_sources(census.c components.c elastic.c kernel.c laue.c map.c miller.c odf.c poles.c sector.c
  series.c texture.c)
km_vector_sources(cpu/census.c)
add_subdirectory(taylor)
