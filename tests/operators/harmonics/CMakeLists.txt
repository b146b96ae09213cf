km_test(harmonics_sets sets.c fixture.c)
km_test(harmonics_transforms transforms.c fixture.c reference.c)
km_test(harmonics_errors errors.c fixture.c)

if(KMATTER_HAS_CUDA)
  km_test(harmonics_gpu gpu.c fixture.c user_kernel.cu)
  set_tests_properties(harmonics_gpu.cpu harmonics_gpu.portable PROPERTIES DISABLED ON)
  target_link_libraries(test_harmonics_gpu PRIVATE CUDA::cudart_static)
endif()
