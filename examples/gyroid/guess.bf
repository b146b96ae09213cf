format 1 0
dim
  3
crystal_system
  cubic
N_cell_param
  1
cell_param
  3.8
group_name
  I_a_-3_d
N_monomer
  2
N_basis
  3
  12.8   7.2   0 0 0    1
   6.0  -5.0   2 1 1   24
   2.0  -1.5   2 2 0   12
