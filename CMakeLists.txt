cmake_minimum_required(VERSION 3.22)
project(kmatter VERSION 0.1.0 LANGUAGES C)

option(KMATTER_CUDA "Build the CUDA plug-ins if nvcc is found" ON)
option(KMATTER_MPI "Build the MPI plug-in if MPI is found" ON)
option(KMATTER_TESTS "Build the tests if cmocka is found" ON)
option(KMATTER_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(KMATTER_SANITIZE_THREADS "Build with ThreadSanitizer, for clang and its OpenMP" OFF)
option(KMATTER_FUZZ "Build the fuzz targets for libFuzzer, with clang and the sanitizers" OFF)
option(KMATTER_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Libraries outside the system's folders, such as conda's or CUDA's, are found again when installed.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
include(cmake/Compilers.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Library.cmake)

add_subdirectory(src)
include(cmake/Install.cmake)
add_subdirectory(bench)
if(KMATTER_TESTS AND CMOCKA_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()
add_subdirectory(examples)
