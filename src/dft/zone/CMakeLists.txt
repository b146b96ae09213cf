km_sources(kpoints.c meshes.c occupations.c symmetrize.c symmetry.c tetrahedra.c)
