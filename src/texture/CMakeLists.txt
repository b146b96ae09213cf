km_sources(kernel.c laue.c series.c texture.c)
