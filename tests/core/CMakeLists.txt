km_test(core INTERNAL core.c)
