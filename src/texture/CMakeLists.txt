km_sources(laue.c)
