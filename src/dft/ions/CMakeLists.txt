km_sources(elements.c ewald.c freedom.c radial.c relax.c springs.c)
