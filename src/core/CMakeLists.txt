km_sources(buffer.c context.c crew.c file.c memory.c number.c plugin.c ranks.c status.c text.c words.c)
