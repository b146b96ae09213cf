km_sources(kpoints.c meshes.c occupations.c spectrum.c symmetrize.c symmetry.c tetrahedra.c)
