km_sources(commands.c output.c solve.c)
