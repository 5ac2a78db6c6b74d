add_compile_definitions(RIDGELINE_VERSION="${PROJECT_VERSION}")

ridgeline_library(cull_audit gpu_check/*_audit.cc posts.cc town_lines.cc)
target_link_libraries(ridgeline_cull_audit PUBLIC ridgeline_cpu_exact)

add_executable(ridgeline-gpu-check)
ridgeline_sources(ridgeline-gpu-check gpu_check/main.cc gpu_check/rates.cc OPTIONS ${COLD})
target_link_libraries(ridgeline-gpu-check PRIVATE ridgeline_cull_audit ridgeline_engine CLI11::CLI11)
# The old kind of search path, because it also serves libepoxy when that opens the EGL loader.
target_link_options(ridgeline-gpu-check PRIVATE LINKER:--disable-new-dtags,--as-needed)
set_target_properties(ridgeline-gpu-check PROPERTIES BUILD_RPATH "$ORIGIN/lib")

set(results load/campaign.cc load/comparison.cc load/html_report.cc load/plot.cc load/results.cc
            load/scoreboard.cc replay/script.cc)
ridgeline_library(load_results ${results} OPTIONS ${COLD})
target_link_libraries(ridgeline_load_results
  PUBLIC ridgeline_base ridgeline_recording
  PRIVATE nlohmann_json::nlohmann_json)

add_executable(ridgeline-load)
ridgeline_sources(ridgeline-load load/*.cc replay/*.cc EXCEPT ${results} OPTIONS ${WARM})
target_link_libraries(ridgeline-load PRIVATE
  ridgeline_allocator ridgeline_client ridgeline_load_results CLI11::CLI11
  PkgConfig::httplib)

if(RIDGELINE_BENCH OR RIDGELINE_TESTS)
  find_package(fcl CONFIG REQUIRED)
  ridgeline_library(peers *.cc EXCEPT posts.cc town_lines.cc)
  target_link_libraries(ridgeline_peers
    PUBLIC ridgeline_engine
    PRIVATE Eigen3::Eigen fcl PkgConfig::geos)
endif()

if(RIDGELINE_BENCH)
  pkg_check_modules(bullet REQUIRED IMPORTED_TARGET bullet)
  find_package(Boost CONFIG REQUIRED)
  find_package(embree CONFIG REQUIRED)  # 3 or 4
  add_executable(ridgeline-bench)
  ridgeline_sources(ridgeline-bench bench/*_peer.cc)
  ridgeline_sources(ridgeline-bench bench/*_workload*.cc bench/bench.cc bench/main.cc OPTIONS ${WARM})
  string(SUBSTRING ${embree_VERSION} 0 1 embree_major)
  target_compile_definitions(ridgeline-bench PRIVATE RIDGELINE_EMBREE=${embree_major})
  target_link_libraries(ridgeline-bench PRIVATE
    ridgeline_allocator ridgeline_client ridgeline_cull_audit ridgeline_peers ridgeline_rpc embree
    Boost::headers CLI11::CLI11 GDAL::GDAL nlohmann_json::nlohmann_json PkgConfig::bullet)
endif()
