km_test(espresso_input INTERNAL HOST input.c)
km_test(espresso_pseudo INTERNAL HOST pseudo.c ../pscf/folder.c)
km_test(espresso_saved HOST saved.c ../pscf/folder.c)
km_pytest(espresso)
