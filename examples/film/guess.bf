format 1 0
dim
  1
crystal_system
  lamellar
N_cell_param
  1
cell_param
  2.1
group_name
  P_-1
N_monomer
  2
N_basis
  2
  10.0  10.0   0   1
  -5.0   5.0   1   2
