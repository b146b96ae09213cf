km_sources(buffer.c context.c crew.c file.c input.c memory.c number.c plugin.c print.c ranks.c room.c sink.c status.c text.c words.c)
