# The library's targets, and the three functions by which a folder adds its files to them.

add_library(kmatter_internal_headers INTERFACE)
target_include_directories(kmatter_internal_headers INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(kmatter_internal_headers SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(kmatter_internal_headers INTERFACE
  KM_VERSION_TEXT="${PROJECT_VERSION}")

function(km_object_library name)
  add_library(${name} OBJECT)
  target_link_libraries(${name} PUBLIC kmatter_internal_headers kmatter_dependencies)
  set_property(GLOBAL APPEND PROPERTY KMATTER_OBJECTS $<TARGET_OBJECTS:${name}>)
endfunction()

km_object_library(kmatter_objects)
if(KMATTER_FUZZ)
  target_compile_options(kmatter_objects PRIVATE -fsanitize=fuzzer-no-link)
endif()

# The CPU kernels are compiled once for each instruction set; see src/core/vector.h.
set(KMATTER_ISAS portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND KMATTER_ISAS avx2 avx512)
endif()
set(isa_flags_avx2 -mavx2 -mfma)
set(isa_flags_avx512 -mavx2 -mfma -mavx512f -mavx512dq -mavx512vl -mprfchw
  -mprefer-vector-width=512)
foreach(isa IN LISTS KMATTER_ISAS)
  km_object_library(kmatter_${isa})
  target_compile_definitions(kmatter_${isa} PRIVATE KM_ISA=${isa})
  target_compile_options(kmatter_${isa} PRIVATE ${isa_flags_${isa}} -ffp-contract=fast)
  if(KMATTER_FUZZ AND NOT isa STREQUAL portable)
    # The fuzz targets never run these, and they would take half of the build's time.
    target_compile_options(kmatter_${isa} PRIVATE -O0 -fno-sanitize=all)
  endif()
endforeach()

get_property(kmatter_objects GLOBAL PROPERTY KMATTER_OBJECTS)
add_library(kmatter SHARED ${kmatter_objects})
target_include_directories(kmatter INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(kmatter PRIVATE kmatter_dependencies)
if(NOT KMATTER_SANITIZE_THREADS) # clang links the sanitizer into programs only
  target_link_options(kmatter PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(kmatter PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE C)

# The same code with its internals in reach, for tests.
add_library(kmatter_static STATIC EXCLUDE_FROM_ALL ${kmatter_objects})
target_link_libraries(kmatter_static PUBLIC kmatter_internal_headers kmatter_dependencies)
set_target_properties(kmatter_static PROPERTIES LINKER_LANGUAGE C)

function(km_plugin name)
  add_library(${name} MODULE ${PROJECT_SOURCE_DIR}/src/core/print.c
    ${PROJECT_SOURCE_DIR}/src/core/status.c)
  target_link_libraries(${name} PRIVATE kmatter_internal_headers ${ARGN})
  target_link_options(${name} PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
  add_dependencies(kmatter ${name})
  set_property(GLOBAL APPEND PROPERTY KMATTER_PLUGINS ${name})
endfunction()

if(KMATTER_HAS_CUDA)
  km_plugin(kmatter-cuda ${CMAKE_DL_LIBS})
  km_plugin(kmatter-cufft CUDA::cufft)
  km_plugin(kmatter-cublas CUDA::cublas CUDA::cusolver)
endif()

function(km_sources)
  target_sources(kmatter_objects PRIVATE ${ARGN})
endfunction()

function(km_vector_sources)
  foreach(isa IN LISTS KMATTER_ISAS)
    target_sources(kmatter_${isa} PRIVATE ${ARGN})
  endforeach()
endfunction()

function(km_cuda_sources plugin)
  if(KMATTER_HAS_CUDA)
    target_sources(${plugin} PRIVATE ${ARGN})
  endif()
endfunction()
