km_test(cells INTERNAL HOST cells.c geometry.c)
km_test(groups INTERNAL HOST groups.c geometry.c)
km_test(bases INTERNAL HOST bases.c geometry.c)
km_test(wave_list wave_list.c geometry.c)
