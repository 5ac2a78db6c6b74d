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
  find_package(embree 3 CONFIG REQUIRED)
  ridgeline_library(bench bench/*_workload*.cc bench/bench.cc bench/main.cc
                    EXCEPT bench/collision_workloads.cc OPTIONS ${WARM})
  ridgeline_sources(ridgeline_bench bench/boost_peer.cc)
  target_link_libraries(ridgeline_bench PUBLIC
    ridgeline_client ridgeline_cull_audit ridgeline_peers ridgeline_rpc
    Boost::headers CLI11::CLI11 GDAL::GDAL nlohmann_json::nlohmann_json)

  add_executable(ridgeline-bench)
  ridgeline_sources(ridgeline-bench bench/bullet_peer.cc bench/collision_workloads.cc bench/embree_peer.cc)
  target_link_libraries(ridgeline-bench PRIVATE ridgeline_allocator ridgeline_bench embree PkgConfig::bullet)
endif()

# The same workloads beside Embree 4, Jolt and coal. Two Embrees cannot share a program.
set(newest ${PROJECT_BINARY_DIR}/tools/peers)
if(RIDGELINE_BENCH AND EXISTS ${newest}/include/coal)
  find_package(Jolt CONFIG REQUIRED PATHS ${newest} NO_DEFAULT_PATH)
  # It is Jolt's Distribution build, but its package defines these for any Release build of ours.
  ridgeline_library(jolt_peer bench/jolt_peer.cc OPTIONS -UJPH_PROFILE_ENABLED -UJPH_DEBUG_RENDERER)
  target_link_libraries(ridgeline_jolt_peer PRIVATE ridgeline_peers Jolt::Jolt)

  add_executable(ridgeline-bench-newest EXCLUDE_FROM_ALL)
  ridgeline_sources(ridgeline-bench-newest bench/collision_workloads.cc bench/embree_peer.cc)
  ridgeline_sources(ridgeline-bench-newest bench/coal_peer.cc)
  target_compile_definitions(ridgeline-bench-newest PRIVATE RIDGELINE_NEWEST_PEERS)
  target_compile_options(ridgeline-bench-newest PRIVATE -idirafter ${newest}/include)
  target_link_libraries(ridgeline-bench-newest PRIVATE
    ridgeline_allocator ridgeline_bench ridgeline_jolt_peer Eigen3::Eigen
    ${newest}/lib/libcoal.so ${newest}/lib/libembree4.so)
  # They need the newer C++ runtime that lies beside them, which is the one found at run time.
  target_link_options(ridgeline-bench-newest PRIVATE LINKER:--allow-shlib-undefined,-rpath,${newest}/lib)
  set_target_properties(ridgeline-bench-newest PROPERTIES SKIP_BUILD_RPATH ON)
endif()
