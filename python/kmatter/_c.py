"""The C interface. scripts/bind writes this file from the headers; do not edit it."""

import ctypes as C
from enum import IntEnum

from kmatter._library import Function


# limits.h
KM_MAX_MESH_POINTS = 1000000000
KM_MAX_LINE_BYTES = 8000000
KM_MAX_THREADS = 4096
KM_MAX_MONOMERS = 64
KM_MAX_BLOCKS = 4096
KM_MAX_CONTOUR_STEPS = 1000000
KM_MAX_RADIAL_POINTS = 1000000
KM_MAX_COMMANDS = 100000
KM_MAX_SWEEP_STEPS = 1000000
KM_MAX_ANALYZERS = 256
KM_MAX_ATOMS = 10000
KM_MAX_ATOM_KINDS = 128
KM_MAX_BANDS = 15000
KM_MAX_KPOINTS = 16000000
KM_MAX_CUTOFF_RY = 100000
KM_MAX_CELL_BOHR = 4000
KM_MAX_DFT_MESH_SIZE = 4096
KM_MAX_PSEUDO_POINTS = 100000
KM_MAX_RADIAL_FUNCTIONS = 32
KM_MAX_ANGULAR_MOMENTUM = 3
KM_MAX_DEGREE = 128
KM_MAX_MAP_POINTS = 2000000000
KM_MAX_COLUMNS = 1024
KM_MAX_FILE_PHASES = 256
KM_MAX_TEXTURE_PHASES = 4096
KM_MAX_TEXTURE_REQUESTS = 72
KM_MAX_TEXTURE_SAMPLES = 1000000
KM_MAX_MAP_SIZE = 4096
KM_MAX_GRAINS = 2000000000
KM_MAX_SLIP_SYSTEMS = 48
KM_MAX_DEFORM_STEPS = 2000000
KM_MAX_DEFORM_DIRECTIONS = 3601

# base.h
class km_status(IntEnum):
    OK=0; ERROR_INPUT=1; ERROR_UNSUPPORTED=2; ERROR_MEMORY=3; ERROR_DEVICE=4; ERROR_WRITE=5;
    ERROR_CONVERGENCE=6; CANCELLED=7
class km_precision(IntEnum):
    DOUBLE=0; SINGLE=1
class km_complex(C.Structure):
    _fields_ = (("re", C.c_double), ("im", C.c_double),)
km_version = Function("km_version", C.c_char_p)

# context.h
class km_context(C.Structure): pass
class km_device(IntEnum):
    CPU=0; CUDA=1; AUTO=2
km_progress = C.CFUNCTYPE(C.c_bool, C.c_void_p, C.c_char_p, C.c_int64, C.c_int64)
class km_context_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("device", C.c_int), ("threads", C.c_int), ("cuda_ordinal",
    C.c_int), ("cuda_stream", C.c_void_p), ("progress", km_progress), ("progress_user", C.c_void_p),
    ("use_mpi", C.c_bool),)
km_context_options_fill = Function("km_context_options_fill", None, C.POINTER(km_context_options),
    C.c_size_t)
km_context_create = Function("km_context_create", C.c_int, C.POINTER(km_context_options),
    C.POINTER(C.POINTER(km_context)))
km_context_destroy = Function("km_context_destroy", None, C.POINTER(km_context))
km_context_message = Function("km_context_message", C.c_char_p, C.POINTER(km_context))
km_context_device = Function("km_context_device", C.c_int, C.POINTER(km_context))
km_context_rank = Function("km_context_rank", C.c_int, C.POINTER(km_context))
km_context_rank_count = Function("km_context_rank_count", C.c_int, C.POINTER(km_context))
km_context_description = Function("km_context_description", C.c_char_p, C.POINTER(km_context))
km_context_synchronize = Function("km_context_synchronize", C.c_int, C.POINTER(km_context))
km_context_begin_job = Function("km_context_begin_job", C.c_int, C.POINTER(km_context), C.c_char_p)
km_context_end_job = Function("km_context_end_job", C.c_int, C.POINTER(km_context), C.c_int)
km_context_add_input = Function("km_context_add_input", C.c_int, C.POINTER(km_context), C.c_char_p,
    C.c_char_p)
km_context_add_output = Function("km_context_add_output", C.c_int, C.POINTER(km_context),
    C.c_char_p, C.c_char_p)
km_context_add_warning = Function("km_context_add_warning", None, C.POINTER(km_context), C.c_char_p)

# buffer.h
class km_buffer(C.Structure): pass
km_buffer_create = Function("km_buffer_create", C.c_int, C.POINTER(km_context), C.c_int64,
    C.POINTER(C.POINTER(km_buffer)))
km_buffer_wrap = Function("km_buffer_wrap", C.c_int, C.POINTER(km_context), C.c_void_p, C.c_int64,
    C.POINTER(C.POINTER(km_buffer)))
km_buffer_destroy = Function("km_buffer_destroy", None, C.POINTER(km_buffer))
km_buffer_data = Function("km_buffer_data", C.c_void_p, C.POINTER(km_buffer))
km_buffer_bytes = Function("km_buffer_bytes", C.c_int64, C.POINTER(km_buffer))
km_buffer_write = Function("km_buffer_write", C.c_int, C.POINTER(km_buffer), C.c_int64, C.c_int64,
    C.c_void_p)
km_buffer_read = Function("km_buffer_read", C.c_int, C.POINTER(km_buffer), C.c_int64, C.c_int64,
    C.c_void_p)
km_buffer_copy = Function("km_buffer_copy", C.c_int, C.POINTER(km_buffer), C.POINTER(km_buffer))

# augmentation.h
km_augmentation_sum = Function("km_augmentation_sum", C.c_int, C.POINTER(km_context), C.c_int64,
    C.c_int64, C.POINTER(km_buffer), C.c_int64, C.POINTER(km_buffer), C.c_int64,
    C.POINTER(km_buffer), C.POINTER(km_buffer))
class km_species(C.Structure): pass
class km_species_shape(C.Structure):
    _fields_ = (("radial_functions", C.c_int), ("angular_momenta", C.POINTER(C.c_int)),
    ("table_points", C.c_int64), ("table_step", C.c_double),)
km_species_create = Function("km_species_create", C.c_int, C.POINTER(km_context),
    C.POINTER(km_species_shape), C.POINTER(C.c_double), C.POINTER(C.POINTER(km_species)))
km_species_integrate = Function("km_species_integrate", C.c_int, C.POINTER(km_context),
    C.POINTER(km_species_shape), C.c_int64, C.POINTER(C.c_double), C.POINTER(C.c_double),
    C.POINTER(C.c_double), C.POINTER(C.POINTER(km_species)))
km_species_destroy = Function("km_species_destroy", None, C.POINTER(km_species))
km_species_projectors = Function("km_species_projectors", C.c_int, C.POINTER(km_species))
km_species_pairs = Function("km_species_pairs", C.c_int64, C.POINTER(km_species))
km_species_overlaps = Function("km_species_overlaps", C.POINTER(C.c_double), C.POINTER(km_species))
class km_augmentation(C.Structure): pass
class km_augmentation_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("components", C.c_int), ("half_sphere", C.c_bool),)
km_augmentation_options_fill = Function("km_augmentation_options_fill", None,
    C.POINTER(km_augmentation_options), C.c_size_t)
km_augmentation_create = Function("km_augmentation_create", C.c_int, C.POINTER(km_context),
    C.POINTER(km_species), C.c_int64, C.POINTER(C.c_int32), C.POINTER(C.c_double), C.c_int64,
    C.POINTER(C.c_double), C.POINTER(km_augmentation_options),
    C.POINTER(C.POINTER(km_augmentation)))
km_augmentation_destroy = Function("km_augmentation_destroy", None, C.POINTER(km_augmentation))
km_augmentation_bytes = Function("km_augmentation_bytes", C.c_int64, C.POINTER(km_augmentation))
km_augmentation_set_cell = Function("km_augmentation_set_cell", C.c_int, C.POINTER(km_augmentation),
    C.POINTER(C.c_double))
km_augmentation_set_positions = Function("km_augmentation_set_positions", C.c_int,
    C.POINTER(km_augmentation), C.POINTER(C.c_double))
km_augmentation_add_density = Function("km_augmentation_add_density", C.c_int,
    C.POINTER(km_augmentation), C.POINTER(km_buffer), C.POINTER(km_buffer))
km_augmentation_add_d_matrices = Function("km_augmentation_add_d_matrices", C.c_int,
    C.POINTER(km_augmentation), C.POINTER(km_buffer), C.POINTER(km_buffer))
km_augmentation_forces = Function("km_augmentation_forces", C.c_int, C.POINTER(km_augmentation),
    C.POINTER(km_buffer), C.POINTER(km_buffer), C.POINTER(C.c_double))
km_augmentation_stress = Function("km_augmentation_stress", C.c_int, C.POINTER(km_augmentation),
    C.POINTER(km_buffer), C.POINTER(km_buffer), C.POINTER(C.c_double))
km_augmentation_tabulate = Function("km_augmentation_tabulate", C.c_int, C.POINTER(km_augmentation),
    C.c_int64, C.c_int64, C.POINTER(km_buffer), C.c_int64)

# crystal.h
class km_lattice(IntEnum):
    LAMELLAR=0; SQUARE=1; HEXAGONAL_2D=2; RECTANGULAR=3; RHOMBIC=4; OBLIQUE=5; CUBIC=6;
    TETRAGONAL=7; HEXAGONAL=8; ORTHORHOMBIC=9; RHOMBOHEDRAL=10; MONOCLINIC=11; TRICLINIC=12
KM_LATTICE_COUNT = 13
KM_MAX_CELL_PARAMETERS = 6
class km_cell(C.Structure):
    _fields_ = (("lattice", C.c_int), ("parameters", C.c_double * 6),)
class km_mesh(C.Structure):
    _fields_ = (("dimension", C.c_int), ("size", C.c_int64 * 3),)
km_lattice_name = Function("km_lattice_name", C.c_char_p, C.c_int)
km_lattice_dimension = Function("km_lattice_dimension", C.c_int, C.c_int)
km_lattice_parameter_count = Function("km_lattice_parameter_count", C.c_int, C.c_int)
km_lattice_find = Function("km_lattice_find", C.c_int, C.POINTER(km_context), C.c_int, C.c_char_p,
    C.POINTER(C.c_int))
km_cell_vectors = Function("km_cell_vectors", C.c_int, C.POINTER(km_context), C.POINTER(km_cell),
    C.POINTER(C.c_double))
class km_group(C.Structure): pass
class km_symmetry(C.Structure):
    _fields_ = (("rotation", C.c_int * 3 * 3), ("translation", C.c_int * 3), ("denominator",
    C.c_int),)
km_group_create = Function("km_group_create", C.c_int, C.POINTER(km_context), C.c_int, C.c_char_p,
    C.POINTER(C.POINTER(km_group)))
km_group_generate = Function("km_group_generate", C.c_int, C.POINTER(km_context), C.c_int,
    C.c_char_p, C.c_int64, C.POINTER(km_symmetry), C.POINTER(C.POINTER(km_group)))
km_group_destroy = Function("km_group_destroy", None, C.POINTER(km_group))
km_group_name = Function("km_group_name", C.c_char_p, C.POINTER(km_group))
km_group_order = Function("km_group_order", C.c_int64, C.POINTER(km_group))
km_group_operations = Function("km_group_operations", C.POINTER(km_symmetry), C.POINTER(km_group))
class km_basis(C.Structure): pass
km_basis_create = Function("km_basis_create", C.c_int, C.POINTER(km_context), C.POINTER(km_group),
    C.POINTER(km_mesh), C.POINTER(km_cell), C.POINTER(C.POINTER(km_basis)))
km_basis_destroy = Function("km_basis_destroy", None, C.POINTER(km_basis))
km_basis_count = Function("km_basis_count", C.c_int64, C.POINTER(km_basis))
km_basis_star = Function("km_basis_star", C.c_int, C.POINTER(km_basis), C.c_int64,
    C.POINTER(C.c_int32), C.POINTER(C.c_int64))
km_basis_to_grid = Function("km_basis_to_grid", C.c_int, C.POINTER(km_basis), C.POINTER(C.c_double),
    C.POINTER(C.c_double))
km_basis_from_grid = Function("km_basis_from_grid", C.c_int, C.POINTER(km_basis),
    C.POINTER(C.c_double), C.POINTER(C.c_double))

# mixture.h
class km_mixture(C.Structure): pass
class km_chain_model(IntEnum):
    THREAD=0; BEAD=1
class km_ensemble(IntEnum):
    PHI=0; MU=1
class km_block(C.Structure):
    _fields_ = (("monomer", C.c_int), ("length", C.c_double), ("vertices", C.c_int * 2),)
class km_parameter_kind(IntEnum):
    BLOCK_LENGTH=0; CHI=1; KUHN=2; PHI_POLYMER=3; MU_POLYMER=4; PHI_SOLVENT=5; MU_SOLVENT=6;
    SOLVENT_SIZE=7; CELL=8; CHI_BOTTOM=9; CHI_TOP=10
class km_parameter(C.Structure):
    _fields_ = (("kind", C.c_int), ("index", C.c_int * 2),)
km_mixture_create = Function("km_mixture_create", C.c_int, C.POINTER(km_context), C.c_int, C.c_int,
    C.POINTER(C.c_double), C.POINTER(C.POINTER(km_mixture)))
km_mixture_destroy = Function("km_mixture_destroy", None, C.POINTER(km_mixture))
km_mixture_copy = Function("km_mixture_copy", C.c_int, C.POINTER(km_context), C.POINTER(km_mixture),
    C.POINTER(C.POINTER(km_mixture)))
km_mixture_add_polymer = Function("km_mixture_add_polymer", C.c_int, C.POINTER(km_mixture), C.c_int,
    C.POINTER(km_block), C.c_int, C.c_double)
km_mixture_add_solvent = Function("km_mixture_add_solvent", C.c_int, C.POINTER(km_mixture), C.c_int,
    C.c_double, C.c_int, C.c_double)
class km_mixture_count(IntEnum):
    MONOMERS=0; POLYMERS=1; SOLVENTS=2; BLOCKS=3
km_mixture_count_value = Function("km_mixture_count_value", C.c_int, C.POINTER(km_mixture), C.c_int)
km_mixture_get = Function("km_mixture_get", C.c_int, C.POINTER(km_mixture), km_parameter,
    C.POINTER(C.c_double))
km_mixture_set = Function("km_mixture_set", C.c_int, C.POINTER(km_mixture), km_parameter,
    C.c_double)

# propagator.h
class km_propagator(C.Structure): pass
class km_diffusion(IntEnum):
    AUTO=0; FFT=1; LINES=2; PLANES=3
class km_propagator_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("length", C.c_double), ("kuhn", C.c_double), ("ds",
    C.c_double), ("precision", C.c_int), ("diffusion", C.c_int),)
km_propagator_options_fill = Function("km_propagator_options_fill", None,
    C.POINTER(km_propagator_options), C.c_size_t)
km_propagator_create = Function("km_propagator_create", C.c_int, C.POINTER(km_context),
    C.POINTER(km_mesh), C.POINTER(km_cell), C.POINTER(km_propagator_options),
    C.POINTER(C.POINTER(km_propagator)))
km_propagator_destroy = Function("km_propagator_destroy", None, C.POINTER(km_propagator))
km_propagator_steps = Function("km_propagator_steps", C.c_int64, C.POINTER(km_propagator))
km_propagator_set_length = Function("km_propagator_set_length", C.c_int, C.POINTER(km_propagator),
    C.c_double)
km_propagator_set_kuhn = Function("km_propagator_set_kuhn", C.c_int, C.POINTER(km_propagator),
    C.c_double)
km_propagator_set_cell = Function("km_propagator_set_cell", C.c_int, C.POINTER(km_propagator),
    C.POINTER(km_cell))
km_propagator_set_field = Function("km_propagator_set_field", C.c_int, C.POINTER(km_propagator),
    C.POINTER(km_buffer))
km_propagator_step = Function("km_propagator_step", C.c_int, C.POINTER(km_propagator),
    C.POINTER(km_buffer), C.POINTER(km_buffer))
km_propagator_solve = Function("km_propagator_solve", C.c_int, C.POINTER(km_propagator),
    C.POINTER(km_buffer), C.POINTER(km_buffer))
km_propagator_density = Function("km_propagator_density", C.c_int, C.POINTER(km_propagator),
    C.POINTER(km_buffer), C.POINTER(km_buffer), C.c_double, C.POINTER(km_buffer))
km_propagator_stress = Function("km_propagator_stress", C.c_int, C.POINTER(km_propagator),
    C.POINTER(km_buffer), C.POINTER(km_buffer), C.c_double, C.POINTER(C.c_double))

# scft.h
class km_scft(C.Structure): pass
class km_scft_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("ds", C.c_double), ("precision", C.c_int), ("diffusion",
    C.c_int), ("memory", C.c_int64), ("relaxes_as_pscf", C.c_bool), ("contour_tolerance",
    C.c_double),)
km_scft_options_fill = Function("km_scft_options_fill", None, C.POINTER(km_scft_options),
    C.c_size_t)
km_scft_create = Function("km_scft_create", C.c_int, C.POINTER(km_context), C.POINTER(km_mixture),
    C.POINTER(km_mesh), C.POINTER(km_cell), C.POINTER(km_basis), C.POINTER(km_scft_options),
    C.POINTER(C.POINTER(km_scft)))
km_scft_destroy = Function("km_scft_destroy", None, C.POINTER(km_scft))
km_scft_estimate_seconds = Function("km_scft_estimate_seconds", C.c_double, C.POINTER(km_mixture),
    C.POINTER(km_mesh), C.c_int64, C.c_double)
km_scft_mesh = Function("km_scft_mesh", km_mesh, C.POINTER(km_scft))
km_scft_basis = Function("km_scft_basis", C.POINTER(km_basis), C.POINTER(km_scft))
km_scft_contour_step = Function("km_scft_contour_step", C.c_double, C.POINTER(km_scft))
km_scft_cell = Function("km_scft_cell", km_cell, C.POINTER(km_scft))
km_scft_set_cell = Function("km_scft_set_cell", C.c_int, C.POINTER(km_scft), C.POINTER(km_cell))
km_scft_get = Function("km_scft_get", C.c_int, C.POINTER(km_scft), km_parameter,
    C.POINTER(C.c_double))
km_scft_set = Function("km_scft_set", C.c_int, C.POINTER(km_scft), km_parameter, C.c_double)
class km_field_form(IntEnum):
    GRID=0; BASIS=1
km_scft_set_w = Function("km_scft_set_w", C.c_int, C.POINTER(km_scft), C.c_int,
    C.POINTER(C.c_double))
km_scft_get_w = Function("km_scft_get_w", C.c_int, C.POINTER(km_scft), C.c_int,
    C.POINTER(C.c_double))
km_scft_set_mask = Function("km_scft_set_mask", C.c_int, C.POINTER(km_scft), C.c_int,
    C.POINTER(C.c_double))
km_scft_get_mask = Function("km_scft_get_mask", C.c_int, C.POINTER(km_scft), C.c_int,
    C.POINTER(C.c_double))
km_scft_set_external = Function("km_scft_set_external", C.c_int, C.POINTER(km_scft), C.c_int,
    C.POINTER(C.c_double))
km_scft_get_external = Function("km_scft_get_external", C.c_int, C.POINTER(km_scft), C.c_int,
    C.POINTER(C.c_double))
class km_film_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("normal", C.c_int), ("interface_thickness", C.c_double),
    ("excluded_thickness", C.c_double), ("chi_bottom", C.POINTER(C.c_double)), ("chi_top",
    C.POINTER(C.c_double)), ("relaxes", C.c_bool), ("bulk_free_energy", C.c_double),)
km_film_options_fill = Function("km_film_options_fill", None, C.POINTER(km_film_options),
    C.c_size_t)
km_scft_set_film = Function("km_scft_set_film", C.c_int, C.POINTER(km_scft),
    C.POINTER(km_film_options))
km_scft_compute = Function("km_scft_compute", C.c_int, C.POINTER(km_scft))
km_scft_get_c = Function("km_scft_get_c", C.c_int, C.POINTER(km_scft), C.c_int,
    C.POINTER(C.c_double))
km_scft_get_block_c = Function("km_scft_get_block_c", C.c_int, C.POINTER(km_scft),
    C.POINTER(C.c_double))
class km_scft_quantity(IntEnum):
    HELMHOLTZ=0; PRESSURE=1; IDEAL=2; INTERACTION=3; EXTERNAL=4
km_scft_get_quantity = Function("km_scft_get_quantity", C.c_int, C.POINTER(km_scft), C.c_int,
    C.POINTER(C.c_double))
km_scft_get_species = Function("km_scft_get_species", C.c_int, C.POINTER(km_scft),
    C.POINTER(C.c_double), C.POINTER(C.c_double))
km_scft_get_stress = Function("km_scft_get_stress", C.c_int, C.POINTER(km_scft),
    C.POINTER(C.c_double))
km_scft_get_film_stress = Function("km_scft_get_film_stress", C.c_int, C.POINTER(km_scft),
    C.POINTER(C.c_double))
km_scft_get_errors = Function("km_scft_get_errors", C.c_int, C.POINTER(km_scft),
    C.POINTER(C.c_double), C.POINTER(C.c_double))
class km_order(IntEnum):
    PATTERNED=0; UNIFORM=1; PAST_SPINODAL=2
km_scft_get_order = Function("km_scft_get_order", C.c_int, C.POINTER(km_scft), C.POINTER(C.c_int))
km_scft_get_slice_count = Function("km_scft_get_slice_count", C.c_int, C.POINTER(km_scft), C.c_int,
    C.c_int, C.POINTER(C.c_int64))
km_scft_get_propagator = Function("km_scft_get_propagator", C.c_int, C.POINTER(km_scft), C.c_int,
    C.c_int, C.c_int, C.c_int64, C.c_int64, C.POINTER(C.c_double))
class km_error_norm(IntEnum):
    RELATIVE=0; EUCLIDEAN=1; RMS=2; MAX=3
class km_iterate_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("epsilon", C.c_double), ("max_iterations", C.c_int),
    ("max_history", C.c_int), ("norm", C.c_int), ("norm_form", C.c_int), ("flexible", C.c_bool * 6),
    ("scale_stress", C.c_double), ("accelerate", C.c_bool), ("lambda", C.c_double), ("ramp",
    C.c_double), ("on_iteration", C.CFUNCTYPE(None, C.c_void_p, C.c_int, C.c_double)), ("user",
    C.c_void_p),)
km_iterate_options_fill = Function("km_iterate_options_fill", None, C.POINTER(km_iterate_options),
    C.c_size_t)
km_scft_hold_errors = Function("km_scft_hold_errors", C.c_int, C.POINTER(km_scft), C.c_double,
    C.c_double)
km_scft_iterate = Function("km_scft_iterate", C.c_int, C.POINTER(km_scft),
    C.POINTER(km_iterate_options))
class km_sweep_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("steps", C.c_int), ("history", C.c_int), ("reuse_response",
    C.c_bool), ("count", C.c_int), ("parameters", C.POINTER(km_parameter)), ("changes",
    C.POINTER(C.c_double)), ("on_attempt", C.CFUNCTYPE(None, C.c_void_p, C.c_double)), ("on_result",
    C.CFUNCTYPE(C.c_int, C.c_void_p, C.c_int, C.c_double, C.c_bool)), ("user", C.c_void_p),)
km_sweep_options_fill = Function("km_sweep_options_fill", None, C.POINTER(km_sweep_options),
    C.c_size_t)
km_scft_sweep = Function("km_scft_sweep", C.c_int, C.POINTER(km_scft), C.POINTER(km_sweep_options),
    C.POINTER(km_iterate_options))
class km_scft_statistic(IntEnum):
    ITERATIONS=0; ERROR=1; SOLVES=2; COARSE_SOLVES=3; SECONDS=4; SOLVE_SECONDS=5; COARSE_SECONDS=6;
    PEAK_BYTES=7
km_scft_statistic_value = Function("km_scft_statistic_value", C.c_double, C.POINTER(km_scft),
    C.c_int)

# batch.h
class km_scft_problem(C.Structure):
    _fields_ = (("size", C.c_size_t), ("mixture", C.POINTER(km_mixture)), ("mesh", km_mesh),
    ("cell", km_cell), ("basis", C.POINTER(km_basis)), ("options", C.POINTER(km_scft_options)),
    ("form", C.c_int), ("w", C.POINTER(C.c_double)), ("iterate", C.POINTER(km_iterate_options)),)
km_scft_problem_fill = Function("km_scft_problem_fill", None, C.POINTER(km_scft_problem),
    C.c_size_t)
class km_scft_outcome(C.Structure):
    _fields_ = (("status", C.c_int), ("message", C.c_char_p), ("w", C.POINTER(C.c_double)), ("c",
    C.POINTER(C.c_double)), ("phi", C.POINTER(C.c_double)), ("mu", C.POINTER(C.c_double)), ("cell",
    km_cell), ("stress", C.c_double * 6), ("helmholtz", C.c_double), ("pressure", C.c_double),
    ("ideal", C.c_double), ("interaction", C.c_double), ("ds", C.c_double), ("error", C.c_double),
    ("iterations", C.c_int), ("seconds", C.c_double), ("order", C.c_int), ("mesh_error",
    C.c_double), ("contour_error", C.c_double),)
class km_scft_batch(C.Structure): pass
km_scft_batch_solve = Function("km_scft_batch_solve", C.c_int, C.POINTER(km_context), C.c_int64,
    C.POINTER(km_scft_problem), C.POINTER(C.POINTER(km_scft_batch)))
km_scft_batch_destroy = Function("km_scft_batch_destroy", None, C.POINTER(km_scft_batch))
km_scft_batch_outcome = Function("km_scft_batch_outcome", C.POINTER(km_scft_outcome),
    C.POINTER(km_scft_batch), C.c_int64)

# laue.h
class km_laue(IntEnum):
    LAUE_UNKNOWN=0; LAUE_1=1; LAUE_2M=2; LAUE_MMM=3; LAUE_4M=4; LAUE_4MMM=5; LAUE_3=6; LAUE_3M=7;
    LAUE_6M=8; LAUE_6MMM=9; LAUE_M3=10; LAUE_M3M=11
class km_laue_setting(IntEnum):
    SETTING_USUAL=0; SETTING_UNIQUE_A=1; SETTING_UNIQUE_C=2; SETTING_31M=3
class km_crystal_frame(IntEnum):
    A=0; A_STAR=1
class km_laue_crystal(C.Structure):
    _fields_ = (("laue", C.c_int), ("setting", C.c_int), ("frame", C.c_int), ("cell", C.c_double *
    6),)
KM_MAX_LAUE_ROTATIONS = 24
km_laue_name = Function("km_laue_name", C.c_char_p, C.c_int)
km_laue_parse = Function("km_laue_parse", C.c_int, C.POINTER(km_context), C.c_char_p,
    C.POINTER(km_laue_crystal))
km_laue_check = Function("km_laue_check", C.c_int, C.POINTER(km_context),
    C.POINTER(km_laue_crystal))
km_laue_rotations = Function("km_laue_rotations", C.c_int, C.POINTER(km_laue_crystal),
    C.POINTER(C.c_double))
class km_miller_kind(IntEnum):
    PLANE=0; DIRECTION=1
km_miller_parse = Function("km_miller_parse", C.c_int, C.POINTER(km_context),
    C.POINTER(km_laue_crystal), C.c_char_p, C.POINTER(C.c_int), C.POINTER(C.c_double))
km_miller_vector = Function("km_miller_vector", C.c_int, C.POINTER(km_context),
    C.POINTER(km_laue_crystal), C.c_int, C.POINTER(C.c_double), C.POINTER(C.c_double))

# orientations.h
class km_orientation_format(IntEnum):
    DETECT=0; ANG=1; CTF=2; TEX=3; TABLE=4
km_orientation_format_name = Function("km_orientation_format_name", C.c_char_p, C.c_int)
class km_angle_unit(IntEnum):
    OF_FILE=0; DEGREE=1; RADIAN=2
class km_frame_choice(IntEnum):
    VENDORS_FRAME=0; X_ALONG_A=1; X_ALONG_A_STAR=2
class km_euler_convention(IntEnum):
    UNSTATED=0; BUNGE=1; KOCKS=2; ROE=3
class km_zero_angles(IntEnum):
    BY_FILE=0; KEEP=1; DROP=2
class km_orientation_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("format", C.c_int), ("unit", C.c_int), ("laue", C.c_char_p),
    ("frame", C.c_int), ("cell", C.c_double * 6), ("allows_unknown_laue", C.c_bool), ("phase",
    C.c_char_p), ("angle_columns", C.c_char_p * 3), ("position_columns", C.c_char_p * 2),
    ("weight_column", C.c_char_p), ("phase_column", C.c_char_p), ("confidence_column", C.c_char_p),
    ("min_confidence", C.c_double), ("max_deviation", C.c_double), ("drops_errors", C.c_bool),
    ("skips_positions", C.c_bool), ("on_warning", C.CFUNCTYPE(None, C.c_void_p, C.c_char_p)),
    ("user", C.c_void_p), ("density_column", C.c_char_p), ("convention", C.c_int), ("zero_angles",
    C.c_int), ("first_phase", C.c_int),)
km_orientation_options_fill = Function("km_orientation_options_fill", None,
    C.POINTER(km_orientation_options), C.c_size_t)
class km_orientation_reader(C.Structure): pass
km_orientation_reader_create = Function("km_orientation_reader_create", C.c_int,
    C.POINTER(km_context), C.c_char_p, C.POINTER(km_orientation_options),
    C.POINTER(C.POINTER(km_orientation_reader)))
km_orientation_reader_destroy = Function("km_orientation_reader_destroy", None,
    C.POINTER(km_orientation_reader))
class km_orientation_chunk(C.Structure):
    _fields_ = (("count", C.c_int64), ("angles", C.POINTER(C.c_double)), ("weights",
    C.POINTER(C.c_double)), ("phases", C.POINTER(C.c_int32)), ("positions", C.POINTER(C.c_double)),)
km_orientation_reader_next = Function("km_orientation_reader_next", C.c_int,
    C.POINTER(km_orientation_reader), C.POINTER(km_orientation_chunk))
class km_orientation_phase(C.Structure):
    _fields_ = (("id", C.c_int32), ("name", C.c_char_p), ("crystal", km_laue_crystal), ("count",
    C.c_int64), ("weight", C.c_double),)
km_orientation_reader_phase_count = Function("km_orientation_reader_phase_count", C.c_int,
    C.POINTER(km_orientation_reader))
km_orientation_reader_phase = Function("km_orientation_reader_phase",
    C.POINTER(km_orientation_phase), C.POINTER(km_orientation_reader), C.c_int)
class km_map_grid(IntEnum):
    NO_GRID=0; SQUARE=1; HEXAGONAL=2
class km_picture_frame(IntEnum):
    OF_FILE=0; PLAIN=1; OXFORD=2; EDAX_1=3; EDAX_2=4; EDAX_3=5; EDAX_4=6
class km_orientation_source(C.Structure):
    _fields_ = (("name", C.c_char_p), ("format", C.c_int), ("unit", C.c_int), ("has_weights",
    C.c_bool), ("has_positions", C.c_bool), ("grid", C.c_int), ("columns", C.c_int64), ("rows",
    C.c_int64), ("step", C.c_double * 2), ("expected_rows", C.c_int64), ("picture_frame", C.c_int),)
km_orientation_reader_source = Function("km_orientation_reader_source",
    C.POINTER(km_orientation_source), C.POINTER(km_orientation_reader))
class km_row_fate(IntEnum):
    KEPT=0; UNINDEXED=1; OTHER_PHASE=2; LOW_CONFIDENCE=3; HIGH_DEVIATION=4; ERROR_CODE=5; CUT_OFF=6
km_row_fate_name = Function("km_row_fate_name", C.c_char_p, C.c_int)
km_orientation_reader_tally = Function("km_orientation_reader_tally", C.c_int64,
    C.POINTER(km_orientation_reader), C.c_int)
class km_tex_writer(C.Structure): pass
km_tex_writer_create = Function("km_tex_writer_create", C.c_int, C.POINTER(km_context), C.c_char_p,
    C.POINTER(C.POINTER(km_tex_writer)))
km_tex_writer_destroy = Function("km_tex_writer_destroy", None, C.POINTER(km_tex_writer))
km_tex_writer_begin = Function("km_tex_writer_begin", C.c_int, C.POINTER(km_tex_writer), C.c_char_p,
    C.c_int64)
km_tex_writer_add = Function("km_tex_writer_add", C.c_int, C.POINTER(km_tex_writer), C.c_int64,
    C.POINTER(C.c_double), C.POINTER(C.c_double))
km_tex_writer_finish = Function("km_tex_writer_finish", C.c_int, C.POINTER(km_tex_writer))

# harmonics.h
class km_harmonics(C.Structure): pass
class km_harmonics_method(IntEnum):
    AUTO=0; DIRECT=1; GRID=2
class km_harmonics_total(IntEnum):
    SUM=0; MEAN=1
class km_harmonics_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("precision", C.c_int), ("method", C.c_int), ("tolerance",
    C.c_double), ("orientations", C.c_int64),)
km_harmonics_options_fill = Function("km_harmonics_options_fill", None,
    C.POINTER(km_harmonics_options), C.c_size_t)
km_harmonics_create = Function("km_harmonics_create", C.c_int, C.POINTER(km_context), C.c_int,
    C.POINTER(km_harmonics_options), C.POINTER(C.POINTER(km_harmonics)))
km_harmonics_destroy = Function("km_harmonics_destroy", None, C.POINTER(km_harmonics))
km_harmonics_chosen_method = Function("km_harmonics_chosen_method", C.c_int,
    C.POINTER(km_harmonics))
km_harmonics_bytes = Function("km_harmonics_bytes", C.c_int64, C.POINTER(km_harmonics))
km_harmonics_get = Function("km_harmonics_get", C.c_int, C.POINTER(km_harmonics),
    C.POINTER(km_buffer), C.c_int64, C.c_int, C.c_int, C.c_int, C.POINTER(km_complex))
km_harmonics_set = Function("km_harmonics_set", C.c_int, C.POINTER(km_harmonics),
    C.POINTER(km_buffer), C.c_int64, C.c_int, C.c_int, C.c_int, km_complex)
KM_ALL_DEGREES = -1
km_harmonics_read = Function("km_harmonics_read", C.c_int, C.POINTER(km_harmonics),
    C.POINTER(km_buffer), C.c_int64, C.c_int, C.POINTER(C.c_double))
km_harmonics_write = Function("km_harmonics_write", C.c_int, C.POINTER(km_harmonics),
    C.POINTER(km_buffer), C.c_int64, C.c_int, C.POINTER(C.c_double))
km_harmonics_add = Function("km_harmonics_add", C.c_int, C.POINTER(km_harmonics), C.c_int64,
    C.c_double, C.POINTER(km_buffer), C.POINTER(km_buffer))
km_harmonics_scale = Function("km_harmonics_scale", C.c_int, C.POINTER(km_harmonics), C.c_int64,
    C.c_double, C.POINTER(km_buffer))
km_harmonics_sum = Function("km_harmonics_sum", C.c_int, C.POINTER(km_harmonics), C.c_int64,
    C.POINTER(km_buffer), C.POINTER(km_buffer), C.c_int, C.POINTER(km_buffer))
km_harmonics_analyse = Function("km_harmonics_analyse", C.c_int, C.POINTER(km_harmonics), C.c_int64,
    C.POINTER(km_buffer), C.POINTER(km_buffer), C.c_int, C.POINTER(km_buffer))
km_harmonics_synthesise = Function("km_harmonics_synthesise", C.c_int, C.POINTER(km_harmonics),
    C.POINTER(km_buffer), C.c_int64, C.POINTER(km_buffer), C.POINTER(km_buffer))
km_harmonics_begin = Function("km_harmonics_begin", C.c_int, C.POINTER(km_harmonics))
km_harmonics_accumulate = Function("km_harmonics_accumulate", C.c_int, C.POINTER(km_harmonics),
    C.c_int64, C.POINTER(km_buffer), C.POINTER(km_buffer))
km_harmonics_collect = Function("km_harmonics_collect", C.c_int, C.POINTER(km_harmonics), C.c_int,
    C.POINTER(km_buffer))
km_harmonics_load = Function("km_harmonics_load", C.c_int, C.POINTER(km_harmonics),
    C.POINTER(km_buffer))
km_harmonics_evaluate = Function("km_harmonics_evaluate", C.c_int, C.POINTER(km_harmonics),
    C.c_int64, C.POINTER(km_buffer), C.POINTER(km_buffer))

# texture.h
class km_sample_symmetry(IntEnum):
    TRICLINIC=0; DIAD_X=1; DIAD_Y=2; DIAD_Z=3; ORTHORHOMBIC=4; AXIAL=5
class km_sample_frame(C.Structure):
    _fields_ = (("turn", C.c_double * 3), ("symmetry", C.c_int),)
class km_texture_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("degree", C.c_int), ("tolerance", C.c_double),
    ("orientations", C.c_int64), ("sample", km_sample_frame),)
km_texture_options_fill = Function("km_texture_options_fill", None, C.POINTER(km_texture_options),
    C.c_size_t)
class km_texture(C.Structure): pass
km_texture_create = Function("km_texture_create", C.c_int, C.POINTER(km_context),
    C.POINTER(km_laue_crystal), C.POINTER(km_texture_options), C.POINTER(C.POINTER(km_texture)))
km_texture_destroy = Function("km_texture_destroy", None, C.POINTER(km_texture))
km_texture_add = Function("km_texture_add", C.c_int, C.POINTER(km_texture), C.c_int64,
    C.POINTER(C.c_double), C.POINTER(C.c_double))
km_texture_add_buffer = Function("km_texture_add_buffer", C.c_int, C.POINTER(km_texture), C.c_int64,
    C.POINTER(km_buffer), C.POINTER(km_buffer))
km_texture_add_coefficients = Function("km_texture_add_coefficients", C.c_int,
    C.POINTER(km_texture), C.c_int64, C.c_double, C.POINTER(C.c_double))
km_texture_clear = Function("km_texture_clear", C.c_int, C.POINTER(km_texture))
km_texture_trim = Function("km_texture_trim", C.c_int, C.POINTER(km_texture))
km_texture_degree = Function("km_texture_degree", C.c_int, C.POINTER(km_texture))
km_texture_count = Function("km_texture_count", C.c_int64, C.POINTER(km_texture))
km_texture_crystal = Function("km_texture_crystal", C.POINTER(km_laue_crystal),
    C.POINTER(km_texture))
km_texture_coefficients = Function("km_texture_coefficients", C.c_int, C.POINTER(km_texture),
    C.c_int, C.POINTER(C.c_double))
km_texture_power = Function("km_texture_power", C.c_int, C.POINTER(km_texture),
    C.POINTER(C.c_double))
km_texture_kearns = Function("km_texture_kearns", C.c_int, C.POINTER(km_texture),
    C.POINTER(C.c_double))
class km_elastic_average(C.Structure):
    _fields_ = (("stiffness", C.c_double * 6 * 6), ("compliance", C.c_double * 6 * 6),)
km_stiffness_parse = Function("km_stiffness_parse", C.c_int, C.POINTER(km_context),
    C.POINTER(km_laue_crystal), C.c_char_p, C.POINTER(C.c_double))
km_texture_elasticity = Function("km_texture_elasticity", C.c_int, C.POINTER(km_texture),
    C.POINTER(C.c_double), C.c_int, C.POINTER(km_elastic_average))
km_kernel_degree = Function("km_kernel_degree", C.c_int, C.c_double, C.c_double)
km_texture_index = Function("km_texture_index", C.c_int, C.POINTER(km_texture), C.c_double,
    C.POINTER(C.c_double))
km_texture_densities = Function("km_texture_densities", C.c_int, C.POINTER(km_texture), C.c_double,
    C.c_int64, C.POINTER(C.c_double), C.POINTER(C.c_double))
km_texture_peak = Function("km_texture_peak", C.c_int, C.POINTER(km_texture), C.c_double,
    C.POINTER(C.c_double), C.POINTER(C.c_double))
km_texture_pole_figure = Function("km_texture_pole_figure", C.c_int, C.POINTER(km_texture),
    C.c_double, C.POINTER(C.c_double), C.c_int64, C.POINTER(C.c_double), C.POINTER(C.c_double))
km_texture_inverse_pole_figure = Function("km_texture_inverse_pole_figure", C.c_int,
    C.POINTER(km_texture), C.c_double, C.POINTER(C.c_double), C.c_int64, C.POINTER(C.c_double),
    C.POINTER(C.c_double))
km_texture_sample = Function("km_texture_sample", C.c_int, C.POINTER(km_texture), C.c_double,
    C.c_int64, C.POINTER(C.c_double), C.POINTER(C.c_double))
class km_component(C.Structure):
    _fields_ = (("name", C.c_char * 64), ("is_fibre", C.c_bool), ("is_rolled", C.c_bool), ("frame",
    C.c_int), ("angles", C.c_double * 3), ("crystal_direction", C.c_double * 3),
    ("sample_direction", C.c_double * 3), ("radius", C.c_double),)
km_component_parse = Function("km_component_parse", C.c_int, C.POINTER(km_context),
    C.POINTER(km_laue_crystal), C.c_char_p, C.POINTER(km_component))
km_component_name = Function("km_component_name", C.c_char_p, C.c_int, C.c_int)
class km_census(C.Structure): pass
km_census_create = Function("km_census_create", C.c_int, C.POINTER(km_context),
    C.POINTER(km_laue_crystal), C.POINTER(km_sample_frame), C.c_int, C.POINTER(km_component),
    C.POINTER(C.POINTER(km_census)))
km_census_destroy = Function("km_census_destroy", None, C.POINTER(km_census))
km_census_add = Function("km_census_add", C.c_int, C.POINTER(km_census), C.c_int64,
    C.POINTER(C.c_double), C.POINTER(C.c_double))
km_census_fractions = Function("km_census_fractions", C.c_int, C.POINTER(km_census),
    C.POINTER(C.c_double))
km_orientation_colours = Function("km_orientation_colours", C.c_int, C.POINTER(km_context),
    C.POINTER(km_laue_crystal), C.POINTER(C.c_double), C.c_int64, C.POINTER(C.c_double),
    C.POINTER(C.c_double))

# taylor.h
KM_MAX_SLIP_FAMILIES = 8
class km_slip_family(C.Structure):
    _fields_ = (("plane", C.c_double * 3), ("direction", C.c_double * 3), ("resistance",
    C.c_double), ("hardening", C.c_double), ("saturation", C.c_double), ("exponent", C.c_double),)
class km_material(C.Structure):
    _fields_ = (("size", C.c_size_t), ("name", C.c_char * 64), ("crystal", km_laue_crystal),
    ("rate_sensitivity", C.c_double), ("reference_rate", C.c_double), ("latent_ratio", C.c_double),
    ("family_count", C.c_int), ("families", km_slip_family * 8),)
km_material_fill = Function("km_material_fill", None, C.POINTER(km_material), C.c_size_t)
km_material_name = Function("km_material_name", C.c_char_p, C.c_int)
km_material_summary = Function("km_material_summary", C.c_char_p, C.c_int)
km_material_named = Function("km_material_named", C.c_int, C.POINTER(km_context), C.c_char_p,
    C.POINTER(km_material))
km_material_read = Function("km_material_read", C.c_int, C.POINTER(km_context), C.c_char_p,
    C.POINTER(km_material))
class km_load(C.Structure):
    _fields_ = (("gradient", C.c_double * 9), ("time", C.c_double), ("steps", C.c_int),)
km_load_named = Function("km_load_named", C.c_int, C.POINTER(km_context), C.c_char_p, C.c_double,
    C.c_double, C.POINTER(km_load))
km_load_steps = Function("km_load_steps", C.c_int, C.POINTER(km_context), C.POINTER(km_load),
    C.POINTER(C.c_int))
class km_taylor(C.Structure): pass
class km_taylor_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("precision", C.c_int), ("max_step", C.c_double), ("seed",
    C.c_uint64),)
km_taylor_options_fill = Function("km_taylor_options_fill", None, C.POINTER(km_taylor_options),
    C.c_size_t)
km_taylor_create = Function("km_taylor_create", C.c_int, C.POINTER(km_context),
    C.POINTER(km_material), C.c_int64, C.POINTER(C.c_double), C.POINTER(C.c_double),
    C.POINTER(km_taylor_options), C.POINTER(C.POINTER(km_taylor)))
km_taylor_destroy = Function("km_taylor_destroy", None, C.POINTER(km_taylor))
km_taylor_system_count = Function("km_taylor_system_count", C.c_int, C.POINTER(km_taylor))
class km_taylor_point(C.Structure):
    _fields_ = (("time", C.c_double), ("strain", C.c_double * 6), ("equivalent_strain", C.c_double),
    ("stress", C.c_double * 6), ("equivalent_stress", C.c_double), ("taylor_factor", C.c_double),
    ("resistance", C.c_double),)
km_taylor_deform = Function("km_taylor_deform", C.c_int, C.POINTER(km_taylor), C.POINTER(km_load),
    C.POINTER(km_taylor_point))
km_taylor_probe = Function("km_taylor_probe", C.c_int, C.POINTER(km_taylor), C.POINTER(C.c_double),
    C.POINTER(km_taylor_point))
km_taylor_r_value = Function("km_taylor_r_value", C.c_int, C.POINTER(km_taylor), C.c_double,
    C.POINTER(C.c_double), C.POINTER(km_taylor_point))
km_taylor_get_angles = Function("km_taylor_get_angles", C.c_int, C.POINTER(km_taylor),
    C.POINTER(C.c_double))
km_taylor_get_resistances = Function("km_taylor_get_resistances", C.c_int, C.POINTER(km_taylor),
    C.POINTER(C.c_double))
km_taylor_add_to_texture = Function("km_taylor_add_to_texture", C.c_int, C.POINTER(km_taylor),
    C.POINTER(km_texture))

# deform.h
class km_deform_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("path", C.c_char_p), ("reading",
    C.POINTER(km_orientation_options)), ("count", C.c_int64), ("angles", C.POINTER(C.c_double)),
    ("weights", C.POINTER(C.c_double)), ("solver", C.POINTER(km_taylor_options)), ("degree",
    C.c_int), ("texture_every", C.c_int), ("r_value_count", C.c_int), ("locus_count", C.c_int),
    ("json_path", C.c_char_p), ("curve_path", C.c_char_p), ("texture_path", C.c_char_p), ("on_log",
    C.CFUNCTYPE(None, C.c_void_p, C.c_char_p)), ("on_warning", C.CFUNCTYPE(None, C.c_void_p,
    C.c_char_p)), ("user", C.c_void_p),)
km_deform_options_fill = Function("km_deform_options_fill", None, C.POINTER(km_deform_options),
    C.c_size_t)
km_deform_run = Function("km_deform_run", C.c_int, C.POINTER(km_context), C.POINTER(km_material),
    C.c_int, C.POINTER(km_load), C.POINTER(km_deform_options))

# dft.h
class km_dft(C.Structure): pass
class km_pseudo(C.Structure): pass
class km_structure(C.Structure):
    _fields_ = (("cell", C.c_double * 9), ("atoms", C.c_int64), ("positions",
    C.POINTER(C.c_double)), ("kinds", C.POINTER(C.c_int)), ("kind_count", C.c_int), ("pseudos",
    C.POINTER(C.POINTER(km_pseudo))),)
class km_functional(IntEnum):
    LDA=0; PBE=1; PBESOL=2
class km_occupations(IntEnum):
    FIXED=0; GAUSSIAN=1; METHFESSEL_PAXTON=2; COLD=3; FERMI_DIRAC=4; TETRAHEDRA=5;
    TETRAHEDRA_LINEAR=6; TETRAHEDRA_OPTIMIZED=7
class km_sampling(IntEnum):
    GAMMA=0; GRID=1; LIST=2; PATH=3
class km_dft_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("cutoff", C.c_double), ("density_cutoff", C.c_double),
    ("mesh", C.c_int64 * 3), ("smooth_mesh", C.c_int64 * 3), ("bands", C.c_int64), ("charge",
    C.c_double), ("functional", C.c_int), ("spins", C.c_int), ("starting_moments",
    C.POINTER(C.c_double)), ("magnetization", C.c_double), ("fixes_magnetization", C.c_bool),
    ("occupations", C.c_int), ("smearing", C.c_double), ("sampling", C.c_int), ("k_shift", C.c_int *
    3), ("k_grid", C.c_int64 * 3), ("k_count", C.c_int64), ("k_points", C.POINTER(C.c_double)),
    ("k_weights", C.POINTER(C.c_double)), ("uses_symmetry", C.c_bool), ("uses_time_reversal",
    C.c_bool), ("uses_translations", C.c_bool), ("fits_mesh_to_symmetry", C.c_bool),
    ("expected_geometries", C.c_int), ("finds_levels_only", C.c_bool),)
km_dft_options_fill = Function("km_dft_options_fill", None, C.POINTER(km_dft_options), C.c_size_t)
km_dft_create = Function("km_dft_create", C.c_int, C.POINTER(km_context), C.POINTER(km_structure),
    C.POINTER(km_dft_options), C.POINTER(C.POINTER(km_dft)))
km_dft_destroy = Function("km_dft_destroy", None, C.POINTER(km_dft))
class km_dft_count(IntEnum):
    ATOMS=0; SPINS=1; BANDS=2; KPOINTS=3; SYMMETRIES=4; DENSE_WAVES=5; SMOOTH_WAVES=6;
    ESTIMATED_BYTES=7
km_dft_count_value = Function("km_dft_count_value", C.c_int64, C.POINTER(km_dft), C.c_int)
km_dft_get_meshes = Function("km_dft_get_meshes", None, C.POINTER(km_dft), C.POINTER(C.c_int64),
    C.POINTER(C.c_int64))
km_dft_get_kpoints = Function("km_dft_get_kpoints", None, C.POINTER(km_dft), C.POINTER(C.c_double),
    C.POINTER(C.c_double), C.POINTER(C.c_int64))
km_dft_get_geometry = Function("km_dft_get_geometry", None, C.POINTER(km_dft),
    C.POINTER(C.c_double), C.POINTER(C.c_double))
km_dft_set_geometry = Function("km_dft_set_geometry", C.c_int, C.POINTER(km_dft),
    C.POINTER(C.c_double), C.POINTER(C.c_double))
class km_dft_iteration(C.Structure):
    _fields_ = (("number", C.c_int), ("energy", C.c_double), ("accuracy", C.c_double),
    ("band_threshold", C.c_double), ("band_steps", C.c_double), ("magnetization", C.c_double),
    ("absolute_moment", C.c_double),)
class km_converge_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("threshold", C.c_double), ("max_iterations", C.c_int),
    ("mixing", C.c_double), ("history", C.c_int), ("band_threshold", C.c_double),
    ("converges_empty_bands", C.c_bool), ("on_iteration", C.CFUNCTYPE(C.c_int, C.c_void_p,
    C.POINTER(km_dft_iteration))), ("user", C.c_void_p),)
km_converge_options_fill = Function("km_converge_options_fill", None,
    C.POINTER(km_converge_options), C.c_size_t)
km_dft_converge = Function("km_dft_converge", C.c_int, C.POINTER(km_dft),
    C.POINTER(km_converge_options))
km_dft_solve_bands = Function("km_dft_solve_bands", C.c_int, C.POINTER(km_dft),
    C.POINTER(km_converge_options))
class km_dft_quantity(IntEnum):
    ELECTRONS=0; ENERGY=1; ONE_ELECTRON=2; HARTREE=3; EXCHANGE_CORRELATION=4; EWALD=5; SMEARING=6;
    ACCURACY=7; FERMI_LEVEL=8; FERMI_LEVEL_UP=9; FERMI_LEVEL_DOWN=10; LOWEST_EMPTY_LEVEL=11;
    MAGNETIZATION=12; ABSOLUTE_MOMENT=13
km_dft_get_quantity = Function("km_dft_get_quantity", C.c_int, C.POINTER(km_dft), C.c_int,
    C.POINTER(C.c_double))
km_dft_term_name = Function("km_dft_term_name", C.c_char_p, C.POINTER(km_dft), C.c_int)
km_dft_get_term = Function("km_dft_get_term", C.c_int, C.POINTER(km_dft), C.c_int,
    C.POINTER(C.c_double))
km_dft_get_bands = Function("km_dft_get_bands", C.c_int, C.POINTER(km_dft), C.POINTER(C.c_double),
    C.POINTER(C.c_double))
km_dft_get_forces = Function("km_dft_get_forces", C.c_int, C.POINTER(km_dft), C.POINTER(C.c_double))
km_dft_get_stress = Function("km_dft_get_stress", C.c_int, C.POINTER(km_dft), C.POINTER(C.c_double))
km_dft_get_moments = Function("km_dft_get_moments", C.c_int, C.POINTER(km_dft),
    C.POINTER(C.c_double), C.POINTER(C.c_double), C.POINTER(C.c_double))
km_dft_get_density_of_states = Function("km_dft_get_density_of_states", C.c_int, C.POINTER(km_dft),
    C.c_double, C.c_double, C.c_int64, C.c_double, C.POINTER(C.c_double), C.POINTER(C.c_double))
class km_dft_field(IntEnum):
    DENSITY=0; MAGNETIZATION=1; ELECTROSTATIC=2; POTENTIAL=3
km_dft_get_field = Function("km_dft_get_field", C.c_int, C.POINTER(km_dft), C.c_int,
    C.POINTER(C.c_double))
km_dft_state_bytes = Function("km_dft_state_bytes", C.c_int64, C.POINTER(km_dft), C.c_bool)
km_dft_export = Function("km_dft_export", C.c_int, C.POINTER(km_dft), C.c_bool, C.c_void_p)
km_dft_import = Function("km_dft_import", C.c_int, C.POINTER(km_dft), C.c_int64, C.c_void_p)
class km_dft_statistic(IntEnum):
    ITERATIONS=0; SECONDS=1; SETUP_SECONDS=2; BAND_SECONDS=3; DENSITY_SECONDS=4;
    POTENTIAL_SECONDS=5; MIXING_SECONDS=6; FORCE_SECONDS=7; STRESS_SECONDS=8
km_dft_statistic_value = Function("km_dft_statistic_value", C.c_double, C.POINTER(km_dft), C.c_int)

# diagram.h
km_parameter_parse = Function("km_parameter_parse", C.c_int, C.POINTER(km_context), C.c_char_p,
    C.POINTER(km_parameter))
class km_diagram_axis(C.Structure):
    _fields_ = (("name", C.c_char_p), ("from", C.c_double), ("to", C.c_double), ("count", C.c_int),
    ("parameters", C.POINTER(km_parameter)), ("rates", C.POINTER(C.c_double)),)
class km_diagram_range(C.Structure):
    _fields_ = (("parameter", C.c_char_p), ("ends", C.c_double * 2),)
class km_diagram_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("x", km_diagram_axis), ("y", km_diagram_axis),
    ("is_triangle", C.c_bool), ("rows", C.c_int), ("refinements", C.c_int), ("scan_points",
    C.c_int), ("candidate_count", C.c_int), ("candidates", C.POINTER(C.c_char_p)), ("accuracy",
    C.c_double), ("tolerance", C.c_double), ("workers", C.c_int), ("journal_path", C.c_char_p),
    ("on_warning", C.CFUNCTYPE(None, C.c_void_p, C.c_char_p)), ("user", C.c_void_p),
    ("x_range_count", C.c_int), ("y_range_count", C.c_int), ("x_ranges",
    C.POINTER(km_diagram_range)), ("y_ranges", C.POINTER(km_diagram_range)), ("least_fraction",
    C.c_double),)
km_diagram_options_fill = Function("km_diagram_options_fill", None, C.POINTER(km_diagram_options),
    C.c_size_t)
km_diagram_prepare_diblock = Function("km_diagram_prepare_diblock", C.c_int, C.POINTER(km_context),
    C.POINTER(C.c_double), C.POINTER(C.c_double), C.c_double, C.POINTER(km_diagram_options),
    C.POINTER(C.POINTER(km_mixture)))
class km_diagram(C.Structure): pass
km_diagram_create = Function("km_diagram_create", C.c_int, C.POINTER(km_context),
    C.POINTER(km_mixture), C.POINTER(km_diagram_options), C.POINTER(C.POINTER(km_diagram)))
km_diagram_destroy = Function("km_diagram_destroy", None, C.POINTER(km_diagram))
km_diagram_solve = Function("km_diagram_solve", C.c_int, C.POINTER(km_diagram))
class km_boundary_kind(IntEnum):
    CROSSING=0; COEXISTENCE=1; LIMIT=2
class km_diagram_boundary(C.Structure):
    _fields_ = (("kind", C.c_int), ("between", C.c_char_p * 2), ("domain_monomers", C.c_int * 2),
    ("x", C.c_double * 2), ("y", C.c_double), ("error", C.c_double),)
km_diagram_boundary_count = Function("km_diagram_boundary_count", C.c_int64, C.POINTER(km_diagram))
km_diagram_boundaries = Function("km_diagram_boundaries", C.POINTER(km_diagram_boundary),
    C.POINTER(km_diagram))
class km_diagram_format(IntEnum):
    JSON=0; CSV=1; POINTS_CSV=2; SUMMARY=3
km_diagram_text = Function("km_diagram_text", C.c_int, C.POINTER(km_diagram), C.c_int,
    C.POINTER(C.c_char_p))
km_diagram_write = Function("km_diagram_write", C.c_int, C.POINTER(km_diagram), C.c_char_p, C.c_int)
km_diagram_check_output = Function("km_diagram_check_output", C.c_int, C.POINTER(km_diagram),
    C.c_char_p)

# espresso.h
km_pseudo_read = Function("km_pseudo_read", C.c_int, C.POINTER(km_context), C.c_char_p,
    C.POINTER(C.POINTER(km_pseudo)))
km_pseudo_destroy = Function("km_pseudo_destroy", None, C.POINTER(km_pseudo))
km_pseudo_element = Function("km_pseudo_element", C.c_char_p, C.POINTER(km_pseudo))
km_pseudo_valence = Function("km_pseudo_valence", C.c_double, C.POINTER(km_pseudo))
km_pseudo_functional = Function("km_pseudo_functional", C.c_int, C.POINTER(km_pseudo),
    C.POINTER(C.c_int))
class km_espresso_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("pseudo_dir", C.c_char_p), ("json_path", C.c_char_p),
    ("density_path", C.c_char_p), ("spin_density_path", C.c_char_p), ("potential_path", C.c_char_p),
    ("average_path", C.c_char_p), ("average_axis", C.c_int), ("dos_path", C.c_char_p), ("dos_step",
    C.c_double), ("dos_width", C.c_double), ("on_log", C.CFUNCTYPE(None, C.c_void_p, C.c_char_p)),
    ("on_warning", C.CFUNCTYPE(None, C.c_void_p, C.c_char_p)), ("user", C.c_void_p),
    ("checkpoint_seconds", C.c_double),)
km_espresso_options_fill = Function("km_espresso_options_fill", None,
    C.POINTER(km_espresso_options), C.c_size_t)
km_espresso_run = Function("km_espresso_run", C.c_int, C.POINTER(km_context), C.c_char_p,
    C.POINTER(km_espresso_options))

# field.h
class km_field_format(IntEnum):
    BASIS=0; RGRID=1; KGRID=2; VTK=3
class km_field(C.Structure):
    _fields_ = (("cell", km_cell), ("mesh", km_mesh), ("group", C.c_char_p), ("columns", C.c_int),
    ("values", C.POINTER(C.c_double)),)
class km_field_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("mesh", km_mesh), ("on_warning", C.CFUNCTYPE(None,
    C.c_void_p, C.c_char_p)), ("user", C.c_void_p),)
km_field_options_fill = Function("km_field_options_fill", None, C.POINTER(km_field_options),
    C.c_size_t)
km_field_read = Function("km_field_read", C.c_int, C.POINTER(km_context), C.c_char_p,
    C.POINTER(km_field_options), C.POINTER(C.POINTER(km_field)))
km_field_destroy = Function("km_field_destroy", None, C.POINTER(km_field))
km_field_write = Function("km_field_write", C.c_int, C.POINTER(km_context), C.c_char_p, C.c_int,
    C.POINTER(km_field))

# fts.h
class km_fts(C.Structure): pass
class km_fts_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("ds", C.c_double), ("monomer_volume", C.c_double), ("seed",
    C.c_uint64), ("diffusion", C.c_int), ("epsilon", C.c_double), ("norm", C.c_int),
    ("max_iterations", C.c_int), ("max_history", C.c_int), ("max_retries", C.c_int),)
km_fts_options_fill = Function("km_fts_options_fill", None, C.POINTER(km_fts_options), C.c_size_t)
km_fts_create = Function("km_fts_create", C.c_int, C.POINTER(km_context), C.POINTER(km_mixture),
    C.POINTER(km_mesh), C.POINTER(km_cell), C.POINTER(km_fts_options), C.POINTER(C.POINTER(km_fts)))
km_fts_destroy = Function("km_fts_destroy", None, C.POINTER(km_fts))
km_fts_set_w = Function("km_fts_set_w", C.c_int, C.POINTER(km_fts), C.POINTER(C.c_double))
km_fts_get_w = Function("km_fts_get_w", C.c_int, C.POINTER(km_fts), C.POINTER(C.c_double))
km_fts_get_c = Function("km_fts_get_c", C.c_int, C.POINTER(km_fts), C.POINTER(C.c_double))
km_fts_cell = Function("km_fts_cell", km_cell, C.POINTER(km_fts))
km_fts_set_cell = Function("km_fts_set_cell", C.c_int, C.POINTER(km_fts), C.POINTER(km_cell))
km_fts_get = Function("km_fts_get", C.c_int, C.POINTER(km_fts), km_parameter, C.POINTER(C.c_double))
km_fts_set = Function("km_fts_set", C.c_int, C.POINTER(km_fts), km_parameter, C.c_double)
class km_fts_setting(IntEnum):
    MONOMER_VOLUME=0; LAMBDA=1
km_fts_get_setting = Function("km_fts_get_setting", C.c_int, C.POINTER(km_fts), C.c_int,
    C.POINTER(C.c_double))
km_fts_set_setting = Function("km_fts_set_setting", C.c_int, C.POINTER(km_fts), C.c_int, C.c_double)
km_fts_set_einstein_crystal = Function("km_fts_set_einstein_crystal", C.c_int, C.POINTER(km_fts),
    C.POINTER(C.c_double), C.POINTER(C.c_double), C.c_double)
km_fts_compress = Function("km_fts_compress", C.c_int, C.POINTER(km_fts))
class km_fts_move_kind(IntEnum):
    EXPLICIT=0; PREDICTOR_CORRECTOR=1; LEIMKUHLER_MATTHEWS=2; REAL_MOVE=3; FORCE_BIAS_MOVE=4
class km_fts_move(C.Structure):
    _fields_ = (("kind", C.c_int), ("step", C.c_double), ("probability", C.c_double),)
class km_fts_outcome(C.Structure):
    _fields_ = (("move", C.c_int), ("accepted", C.c_bool), ("failures", C.c_int),)
km_fts_step = Function("km_fts_step", C.c_int, C.POINTER(km_fts), C.c_int, C.POINTER(km_fts_move),
    C.POINTER(km_fts_outcome))
class km_fts_quantity(IntEnum):
    HAMILTONIAN=0; IDEAL=1; FIELD=2; PERTURBATION=3; LAMBDA_DERIVATIVE=4; CHI_DERIVATIVE=5;
    CONCENTRATION_DERIVATIVE=6; MAX_ORDER=7; FOURTH_ORDER=8
km_fts_get_quantity = Function("km_fts_get_quantity", C.c_int, C.POINTER(km_fts), C.c_int,
    C.POINTER(C.c_double))
km_fts_get_strongest_wave = Function("km_fts_get_strongest_wave", C.c_int, C.POINTER(km_fts),
    C.POINTER(C.c_int32))
km_fts_get_forces = Function("km_fts_get_forces", C.c_int, C.POINTER(km_fts), C.POINTER(C.c_double))
km_fts_get_exchange_basis = Function("km_fts_get_exchange_basis", None, C.POINTER(km_fts),
    C.POINTER(C.c_double), C.POINTER(C.c_double))
km_fts_sample_structure = Function("km_fts_sample_structure", C.c_int, C.POINTER(km_fts))
km_fts_clear_structure = Function("km_fts_clear_structure", C.c_int, C.POINTER(km_fts))
km_fts_get_structure = Function("km_fts_get_structure", C.c_int, C.POINTER(km_fts),
    C.POINTER(C.c_int64), C.POINTER(C.c_double), C.POINTER(C.c_double))
class km_fts_statistic(IntEnum):
    STEPS=0; ACCEPTED=1; FAILURES=2; COMPRESSIONS=3; SOLVES=4; SECONDS=5; ITERATIONS=6; ERROR=7
km_fts_statistic_value = Function("km_fts_statistic_value", C.c_double, C.POINTER(km_fts), C.c_int)
km_fts_state_bytes = Function("km_fts_state_bytes", C.c_int64, C.POINTER(km_fts))
km_fts_export = Function("km_fts_export", C.c_int, C.POINTER(km_fts), C.c_void_p)
km_fts_import = Function("km_fts_import", C.c_int, C.POINTER(km_fts), C.c_int64, C.c_void_p)

# matrix.h
class km_matrix(C.Structure):
    _fields_ = (("buffer", C.POINTER(km_buffer)), ("rows", C.c_int64), ("columns", C.c_int64),
    ("leading", C.c_int64), ("offset", C.c_int64),)
class km_slice(C.Structure):
    _fields_ = (("start", C.c_int64), ("step", C.c_int64), ("count", C.c_int64),)
km_matrix_get = Function("km_matrix_get", C.c_int, C.POINTER(km_context), C.POINTER(km_matrix),
    km_slice, km_slice, C.POINTER(km_matrix))
km_matrix_set = Function("km_matrix_set", C.c_int, C.POINTER(km_context), C.POINTER(km_matrix),
    km_slice, km_slice, C.POINTER(km_matrix))
km_matrix_add = Function("km_matrix_add", C.c_int, C.POINTER(km_context), C.POINTER(km_matrix),
    km_slice, km_slice, C.POINTER(km_matrix))
class km_diagonal_kind(IntEnum):
    REAL=0; COMPLEX=1
km_matrix_scale_columns = Function("km_matrix_scale_columns", C.c_int, C.POINTER(km_context),
    C.POINTER(km_matrix), C.c_int, C.POINTER(km_buffer), C.POINTER(km_matrix))
km_matrix_scale_rows = Function("km_matrix_scale_rows", C.c_int, C.POINTER(km_context),
    C.POINTER(km_matrix), C.c_int, C.POINTER(km_buffer), C.POINTER(km_matrix))
class km_matrix_plan(C.Structure): pass
km_matrix_plan_create = Function("km_matrix_plan_create", C.c_int, C.POINTER(km_context),
    C.POINTER(C.POINTER(km_matrix_plan)))
km_matrix_plan_destroy = Function("km_matrix_plan_destroy", None, C.POINTER(km_matrix_plan))
km_matrix_column_dots = Function("km_matrix_column_dots", C.c_int, C.POINTER(km_matrix_plan),
    C.POINTER(km_matrix), C.POINTER(km_matrix), C.POINTER(km_buffer))
km_matrix_hermiticity_error = Function("km_matrix_hermiticity_error", C.c_int,
    C.POINTER(km_matrix_plan), C.POINTER(km_matrix), C.POINTER(C.c_double))

# phase.h
km_phase_name = Function("km_phase_name", C.c_char_p, C.c_int)
km_mixture_create_diblock = Function("km_mixture_create_diblock", C.c_int, C.POINTER(km_context),
    C.c_double, C.c_double, C.c_double, C.POINTER(C.POINTER(km_mixture)))
km_mixture_read = Function("km_mixture_read", C.c_int, C.POINTER(km_context), C.c_char_p,
    C.POINTER(C.POINTER(km_mixture)))
class km_phase_site(C.Structure):
    _fields_ = (("position", C.c_double * 3), ("volume", C.c_double), ("is_partner", C.c_bool),)
class km_phase_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("name", C.c_char_p), ("site_count", C.c_int), ("sites",
    C.POINTER(km_phase_site)), ("dimension", C.c_int), ("group", C.c_char_p), ("cell_count",
    C.c_int), ("cell", C.POINTER(C.c_double)), ("field_path", C.c_char_p), ("core", C.c_uint64),
    ("shell", C.c_uint64), ("partner", C.c_uint64), ("accuracy", C.c_double), ("precision",
    C.c_int), ("memory", C.c_int64), ("contrast_count", C.c_int), ("contrast",
    C.POINTER(C.c_double)), ("output_prefix", C.c_char_p), ("json_path", C.c_char_p),)
km_phase_options_fill = Function("km_phase_options_fill", None, C.POINTER(km_phase_options),
    C.c_size_t)
class km_phase(C.Structure): pass
km_phase_solve = Function("km_phase_solve", C.c_int, C.POINTER(km_context), C.POINTER(km_mixture),
    C.POINTER(km_phase_options), C.POINTER(C.POINTER(km_phase)))
km_phase_destroy = Function("km_phase_destroy", None, C.POINTER(km_phase))
km_phase_found = Function("km_phase_found", C.c_char_p, C.POINTER(km_phase))
km_phase_solver = Function("km_phase_solver", C.POINTER(km_scft), C.POINTER(km_phase))
km_phase_group = Function("km_phase_group", C.POINTER(km_group), C.POINTER(km_phase))
km_phase_basis = Function("km_phase_basis", C.POINTER(km_basis), C.POINTER(km_phase))
km_phase_mesh = Function("km_phase_mesh", km_mesh, C.POINTER(km_phase))
km_phase_domains = Function("km_phase_domains", None, C.POINTER(km_phase), C.POINTER(C.c_uint64),
    C.POINTER(C.c_uint64), C.POINTER(C.c_uint64))
class km_phase_quantity(IntEnum):
    ABOVE_MELT=0; ACCURACY=1; MESH_ERROR=2; CONTOUR_ERROR=3; DS=4; SECONDS=5
km_phase_quantity_value = Function("km_phase_quantity_value", C.c_double, C.POINTER(km_phase),
    C.c_int)
class km_peak(C.Structure):
    _fields_ = (("hkl", C.c_int32 * 3), ("multiplicity", C.c_int32), ("q", C.c_double),
    ("intensity", C.c_double),)
km_phase_peak_count = Function("km_phase_peak_count", C.c_int64, C.POINTER(km_phase))
km_phase_peaks = Function("km_phase_peaks", C.POINTER(km_peak), C.POINTER(km_phase))

# pscf.h
class km_pscf_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("dimension", C.c_int), ("echo", C.c_bool), ("input_prefix",
    C.c_char_p), ("output_prefix", C.c_char_p), ("json_path", C.c_char_p), ("precision", C.c_int),
    ("memory", C.c_int64), ("accelerate", C.c_bool), ("exact_stress", C.c_bool), ("on_log",
    C.CFUNCTYPE(None, C.c_void_p, C.c_char_p)), ("on_warning", C.CFUNCTYPE(None, C.c_void_p,
    C.c_char_p)), ("user", C.c_void_p), ("checkpoint_path", C.c_char_p), ("checkpoint_seconds",
    C.c_double),)
km_pscf_options_fill = Function("km_pscf_options_fill", None, C.POINTER(km_pscf_options),
    C.c_size_t)
km_pscf_is_radial = Function("km_pscf_is_radial", C.c_bool, C.c_char_p)
km_pscf_run = Function("km_pscf_run", C.c_int, C.POINTER(km_context), C.c_char_p, C.c_char_p,
    C.POINTER(km_pscf_options))

# radial.h
class km_radial(C.Structure): pass
class km_geometry(IntEnum):
    PLANAR=0; CYLINDRICAL=1; SPHERICAL=2
class km_radial_domain(C.Structure):
    _fields_ = (("geometry", C.c_int), ("inner", C.c_double), ("outer", C.c_double), ("points",
    C.c_int64),)
km_radial_volume = Function("km_radial_volume", C.c_double, C.POINTER(km_radial_domain))
class km_radial_error(IntEnum):
    MIXING=0; NEWTON=1; RELAXATION=2
class km_radial_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("ds", C.c_double), ("error", C.c_int),)
km_radial_options_fill = Function("km_radial_options_fill", None, C.POINTER(km_radial_options),
    C.c_size_t)
km_radial_create = Function("km_radial_create", C.c_int, C.POINTER(km_context),
    C.POINTER(km_mixture), C.POINTER(km_radial_domain), C.POINTER(km_radial_options),
    C.POINTER(C.POINTER(km_radial)))
km_radial_destroy = Function("km_radial_destroy", None, C.POINTER(km_radial))
km_radial_get = Function("km_radial_get", C.c_int, C.POINTER(km_radial), km_parameter,
    C.POINTER(C.c_double))
km_radial_set = Function("km_radial_set", C.c_int, C.POINTER(km_radial), km_parameter, C.c_double)
km_radial_set_w = Function("km_radial_set_w", C.c_int, C.POINTER(km_radial), C.POINTER(C.c_double))
km_radial_get_w = Function("km_radial_get_w", C.c_int, C.POINTER(km_radial), C.POINTER(C.c_double))
km_radial_compute = Function("km_radial_compute", C.c_int, C.POINTER(km_radial))
km_radial_get_c = Function("km_radial_get_c", C.c_int, C.POINTER(km_radial), C.POINTER(C.c_double))
km_radial_get_block_c = Function("km_radial_get_block_c", C.c_int, C.POINTER(km_radial),
    C.POINTER(C.c_double))
km_radial_get_quantity = Function("km_radial_get_quantity", C.c_int, C.POINTER(km_radial), C.c_int,
    C.POINTER(C.c_double))
km_radial_get_species = Function("km_radial_get_species", C.c_int, C.POINTER(km_radial),
    C.POINTER(C.c_double), C.POINTER(C.c_double))
km_radial_get_errors = Function("km_radial_get_errors", C.c_int, C.POINTER(km_radial),
    C.POINTER(C.c_double), C.POINTER(C.c_double))
km_radial_get_order = Function("km_radial_get_order", C.c_int, C.POINTER(km_radial),
    C.POINTER(C.c_int))
km_radial_contour_step = Function("km_radial_contour_step", C.c_double, C.POINTER(km_radial))
km_radial_get_slice_count = Function("km_radial_get_slice_count", C.c_int, C.POINTER(km_radial),
    C.c_int, C.c_int, C.POINTER(C.c_int64))
km_radial_get_propagator = Function("km_radial_get_propagator", C.c_int, C.POINTER(km_radial),
    C.c_int, C.c_int, C.c_int, C.c_int64, C.c_int64, C.POINTER(C.c_double))
km_radial_statistic_value = Function("km_radial_statistic_value", C.c_double, C.POINTER(km_radial),
    C.c_int)
km_radial_iterate = Function("km_radial_iterate", C.c_int, C.POINTER(km_radial),
    C.POINTER(km_iterate_options))
km_radial_sweep = Function("km_radial_sweep", C.c_int, C.POINTER(km_radial),
    C.POINTER(km_sweep_options), C.POINTER(km_iterate_options))
class km_uniform_match(IntEnum):
    PHI=0; MU_OUTER=1; MU_INNER=2
km_radial_get_uniform = Function("km_radial_get_uniform", C.c_int, C.POINTER(km_radial), C.c_int,
    C.POINTER(C.c_double), C.POINTER(C.c_double), C.POINTER(C.c_double), C.POINTER(C.c_double))

# texture_job.h
class km_texture_job_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("degree", C.c_int), ("sample_symmetry", C.c_int),
    ("tolerance", C.c_double), ("half_width", C.c_double), ("rotation", C.c_char_p), ("poles",
    C.POINTER(C.c_char_p)), ("directions", C.POINTER(C.c_char_p)), ("sections",
    C.POINTER(C.c_char_p)), ("components", C.POINTER(C.c_char_p)), ("stiffnesses",
    C.POINTER(C.c_char_p)), ("report_frame", C.c_int), ("skips_figures", C.c_bool),
    ("is_stereographic", C.c_bool), ("step", C.c_double), ("map_size", C.c_int64), ("map_direction",
    C.c_char_p), ("json_path", C.c_char_p), ("coefficients_path", C.c_char_p), ("tex_path",
    C.c_char_p), ("tex_count", C.c_int64), ("on_log", C.CFUNCTYPE(None, C.c_void_p, C.c_char_p)),
    ("on_warning", C.CFUNCTYPE(None, C.c_void_p, C.c_char_p)), ("user", C.c_void_p),
    ("picture_frame", C.c_int),)
km_texture_job_options_fill = Function("km_texture_job_options_fill", None,
    C.POINTER(km_texture_job_options), C.c_size_t)
class km_texture_job(C.Structure): pass
km_texture_job_create = Function("km_texture_job_create", C.c_int, C.POINTER(km_context),
    C.POINTER(km_texture_job_options), C.POINTER(C.POINTER(km_texture_job)))
km_texture_job_destroy = Function("km_texture_job_destroy", None, C.POINTER(km_texture_job))
km_texture_job_read = Function("km_texture_job_read", C.c_int, C.POINTER(km_texture_job),
    C.c_char_p, C.POINTER(km_orientation_options))
km_texture_job_add_phase = Function("km_texture_job_add_phase", C.c_int, C.POINTER(km_texture_job),
    C.c_int32, C.c_char_p, C.POINTER(km_laue_crystal))
km_texture_job_add = Function("km_texture_job_add", C.c_int, C.POINTER(km_texture_job),
    C.POINTER(km_orientation_chunk))
km_texture_job_finish = Function("km_texture_job_finish", C.c_int, C.POINTER(km_texture_job))
km_texture_job_json = Function("km_texture_job_json", C.c_char_p, C.POINTER(km_texture_job))
km_texture_job_phase_count = Function("km_texture_job_phase_count", C.c_int,
    C.POINTER(km_texture_job))
km_texture_job_texture = Function("km_texture_job_texture", C.POINTER(km_texture),
    C.POINTER(km_texture_job), C.c_int)

# wave_list.h
class km_wave_list(C.Structure): pass
class km_spectrum(IntEnum):
    HALF=0; WHOLE=1
class km_wave_list_options(C.Structure):
    _fields_ = (("size", C.c_size_t), ("spectrum", C.c_int),)
km_wave_list_options_fill = Function("km_wave_list_options_fill", None,
    C.POINTER(km_wave_list_options), C.c_size_t)
km_wave_list_create = Function("km_wave_list_create", C.c_int, C.POINTER(km_context),
    C.POINTER(km_mesh), C.POINTER(km_cell), C.POINTER(km_wave_list_options),
    C.POINTER(C.POINTER(km_wave_list)))
km_wave_list_destroy = Function("km_wave_list_destroy", None, C.POINTER(km_wave_list))
km_wave_list_count = Function("km_wave_list_count", C.c_int64, C.POINTER(km_wave_list))
km_wave_list_set_cell = Function("km_wave_list_set_cell", C.c_int, C.POINTER(km_wave_list),
    C.POINTER(km_cell))
km_wave_list_images = Function("km_wave_list_images", C.c_int, C.POINTER(km_wave_list),
    C.POINTER(C.POINTER(km_buffer)))
km_wave_list_squares = Function("km_wave_list_squares", C.c_int, C.POINTER(km_wave_list),
    C.POINTER(C.POINTER(km_buffer)))
km_wave_list_derivatives = Function("km_wave_list_derivatives", C.c_int, C.POINTER(km_wave_list),
    C.POINTER(C.POINTER(km_buffer)))
km_wave_list_weights = Function("km_wave_list_weights", C.c_int, C.POINTER(km_wave_list),
    C.POINTER(C.POINTER(km_buffer)))
km_wave_list_order = Function("km_wave_list_order", C.c_int, C.POINTER(km_wave_list),
    C.POINTER(C.POINTER(km_buffer)))
km_wave_list_shell_bounds = Function("km_wave_list_shell_bounds", C.c_int, C.POINTER(km_wave_list),
    C.POINTER(C.c_int64), C.POINTER(C.POINTER(km_buffer)))
km_wave_list_shells = Function("km_wave_list_shells", C.c_int, C.POINTER(km_wave_list),
    C.POINTER(C.POINTER(km_buffer)))
