km_sources(elements.c ewald.c freedom.c geometry.c neighbours.c radial.c relax.c springs.c)
