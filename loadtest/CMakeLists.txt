add_compile_definitions(RIDGELINE_VERSION="${PROJECT_VERSION}")

add_library(ridgeline_cull_audit STATIC
  gpu_check/crowd_audit.cc gpu_check/cull_audit.cc gpu_check/pair_audit.cc town_lines.cc)
target_link_libraries(ridgeline_cull_audit PUBLIC ridgeline_cpu_exact)

add_executable(ridgeline-gpu-check gpu_check/main.cc)
target_link_libraries(ridgeline-gpu-check PRIVATE ridgeline_cull_audit ridgeline_gpu_kernels CLI11::CLI11)
# The old kind of search path, because it also serves libepoxy when that opens the EGL loader.
target_link_options(ridgeline-gpu-check PRIVATE LINKER:--disable-new-dtags)
set_target_properties(ridgeline-gpu-check PROPERTIES BUILD_RPATH "$ORIGIN/lib")

add_library(ridgeline_load_results STATIC
  load/campaign.cc load/html_report.cc load/plot.cc load/results.cc)
target_link_libraries(ridgeline_load_results
  PUBLIC absl::status absl::str_format
  PRIVATE nlohmann_json::nlohmann_json)

add_executable(ridgeline-load
  load/callers.cc load/driver.cc load/main.cc load/places.cc load/requests.cc load/scene_caller.cc
  load/workloads.cc)
target_link_libraries(ridgeline-load PRIVATE
  ridgeline_allocator ridgeline_client ridgeline_load_results CLI11::CLI11 PkgConfig::httplib)

pkg_check_modules(geos REQUIRED IMPORTED_TARGET geos)
add_library(ridgeline_geos_crossings STATIC geos_crossings.cc)
target_link_libraries(ridgeline_geos_crossings PUBLIC ridgeline_terrain PRIVATE PkgConfig::geos)

if(RIDGELINE_BENCH OR RIDGELINE_TESTS)
  find_package(fcl CONFIG REQUIRED)
  add_library(ridgeline_collision_peers STATIC entities.cc fcl_peer.cc solid_meshes.cc)
  target_link_libraries(ridgeline_collision_peers
    PUBLIC ridgeline_terrain
    PRIVATE Eigen3::Eigen fcl PkgConfig::geos)
endif()

if(RIDGELINE_BENCH)
  pkg_check_modules(bullet REQUIRED IMPORTED_TARGET bullet)
  find_package(Boost CONFIG REQUIRED)
  find_package(embree 3 CONFIG REQUIRED)
  add_executable(ridgeline-bench
    bench/bench.cc bench/boost_peer.cc bench/buildings_workload.cc bench/bullet_peer.cc
    bench/collision_workloads.cc bench/embree_peer.cc bench/main.cc bench/route_workloads.cc
    bench/rpc_workloads.cc bench/scene_workload.cc bench/sight_workloads.cc
    bench/viewshed_workload.cc)
  target_link_libraries(ridgeline-bench PRIVATE
    ridgeline_allocator ridgeline_client ridgeline_collision_peers ridgeline_cull_audit
    ridgeline_geos_crossings ridgeline_gpu_kernels ridgeline_rpc embree Boost::headers CLI11::CLI11
    GDAL::GDAL
    nlohmann_json::nlohmann_json PkgConfig::bullet)
endif()
