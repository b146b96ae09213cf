km_sources(buffer.c context.c memory.c plugin.c status.c words.c)
