km_test(ebsd_maps HOST maps.c reading.c ../pscf/folder.c)
km_test(ebsd_tables HOST tables.c reading.c ../pscf/folder.c)
km_test(ebsd_stream HOST stream.c reading.c ../pscf/folder.c)
