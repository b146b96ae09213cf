km_test(harmonics_sets sets.c fixture.c)
km_test(harmonics_transforms transforms.c fixture.c reference.c)
km_test(harmonics_errors errors.c fixture.c)

if(KMATTER_HAS_CUDA)
  km_test(harmonics_gpu GPU gpu.c fixture.c user_kernel.cu)
  target_link_libraries(test_harmonics_gpu PRIVATE CUDA::cudart_static)
endif()
