km_test(diagram_search INTERNAL HOST search.c)
