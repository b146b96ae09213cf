km_sources(buffer.c context.c file.c memory.c number.c plugin.c status.c text.c words.c)
