km_sources(custom.c files.c mixture.c peaks.c refine.c result.c solve.c)
