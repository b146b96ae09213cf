km_sources(cpu/slots.c cpu/teams.c)
km_sources(chains.c estimate.c footprint.c half_steps.c integrator.c modes.c molecules.c molecules_plan.c
  molecules_series.c propagator.c schedule.c series.c space.c sums.c passes/box.c passes/box_transform.c
  passes/laplacian.c passes/lines.c passes/method.c passes/panels.c passes/programs.c
  passes/stress.c passes/transform.c)
km_vector_sources(cpu/double.c cpu/kernels.c cpu/single.c)
km_cuda_sources(kmatter-cuda cuda/double.cu cuda/kernels.cu cuda/panels.cu cuda/single.cu)
