km_sources(ewald.c radial.c)
