km_test(dft_bands INTERNAL bands.c bands_model.c)
