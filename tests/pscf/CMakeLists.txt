km_test(text INTERNAL HOST text.c folder.c)
