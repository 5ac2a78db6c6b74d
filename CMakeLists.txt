cmake_minimum_required(VERSION 3.25)
project(Ridgeline VERSION 0.1.0 LANGUAGES C CXX)

include(CMakeDependentOption)
# A project that takes this one in gets the client library alone, which needs no GDAL or GL.
option(RIDGELINE_PROGRAMS "Build the server and the tools" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(RIDGELINE_TESTS "Build the tests" ON RIDGELINE_PROGRAMS OFF)
cmake_dependent_option(RIDGELINE_BENCH "Build ridgeline-bench, which needs Embree, Boost and Bullet"
                       ON RIDGELINE_PROGRAMS OFF)
option(RIDGELINE_UNITY "Compile each folder as one unit" ON)
option(RIDGELINE_WERROR "Treat compiler warnings as errors" OFF)
set(RIDGELINE_SANITIZE "" CACHE STRING "What to give -fsanitize=, as in address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Fused multiply-adds would make exact answers depend on the compiler and the CPU.
add_compile_options(-ffp-contract=off)
# Option structs are meant to be given in part, hence the last flag.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${RIDGELINE_WERROR}>:-Werror>)
# Otherwise GCC spends a tenth of its time collecting garbage.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
include_directories(${PROJECT_SOURCE_DIR})
include(cmake/sources.cmake)
# A simulator may link either library into a plug-in. Nothing in them is meant to be replaced.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)

if(RIDGELINE_SANITIZE)
  add_compile_options(-fsanitize=${RIDGELINE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${RIDGELINE_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Protobuf MODULE REQUIRED)
find_package(gRPC CONFIG REQUIRED)
add_subdirectory(proto)
add_subdirectory(clients/cpp)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install_library.cmake)
endif()
if(NOT RIDGELINE_PROGRAMS)
  return()
endif()

find_package(PkgConfig REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(EXPAT MODULE REQUIRED)
find_package(GDAL CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET epoxy)
pkg_check_modules(geos REQUIRED IMPORTED_TARGET geos)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

# gRPC frees on one thread what it allocated on another, at which glibc's allocator is slow.
add_library(ridgeline_allocator INTERFACE)
if(NOT RIDGELINE_SANITIZE)
  # Not by its -dev package, which conflicts with LLVM's libunwind.
  find_library(tcmalloc NAMES libtcmalloc_minimal.so.4 tcmalloc_minimal REQUIRED)
  target_link_libraries(ridgeline_allocator INTERFACE ${tcmalloc})
  target_compile_definitions(ridgeline_allocator INTERFACE RIDGELINE_TCMALLOC)
endif()

# SSSE3 adds little to the portable code. Vectors of unknown size cannot be members of structs.
add_library(ridgeline_highway INTERFACE)
target_link_libraries(ridgeline_highway INTERFACE hwy::hwy)
target_compile_definitions(ridgeline_highway INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

# Each library uses only those above it.
add_subdirectory(base)
add_subdirectory(geometry)
add_subdirectory(terrain)
add_subdirectory(cull)
add_subdirectory(cpu_exact)
add_subdirectory(gpu_kernels)
add_subdirectory(engine)
add_subdirectory(server)
add_subdirectory(clients)
add_subdirectory(loadtest)
set(programs ridgeline-server ridgeline-import ridgeline ridgeline-gpu-check ridgeline-load
             ridgeline-skirmish ridgeline-dis ridgeline-cigi)
add_custom_target(installed DEPENDS ${programs} ridgeline_engine_shared)
add_custom_target(programs DEPENDS installed)
include(cmake/install_engine.cmake)
include(cmake/install_programs.cmake)
include(cmake/packages.cmake)
if(RIDGELINE_BENCH)
  add_dependencies(programs ridgeline-bench)
endif()
if(RIDGELINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
