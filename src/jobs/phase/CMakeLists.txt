km_sources(custom.c mixture.c)
