/* The chemical elements. */
#ifndef KM_DFT_IONS_ELEMENTS_H
#define KM_DFT_IONS_ELEMENTS_H

/* Of a symbol in either letter case; 0 if there is no such element. */
int km_atomic_number(const char *symbol);

/* In bohr; a middling one for the atomic number 0. */
double km_covalent_radius(int atomic_number);

#endif
