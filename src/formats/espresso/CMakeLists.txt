km_sources(functional.c tags.c upf.c upf_1.c upf_2.c)
