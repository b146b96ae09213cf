km_sources(basis.c cell.c group.c group_tables.c image.c shells.c stars.c)
