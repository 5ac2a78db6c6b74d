find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# What takes time in these tests is in the libraries or the oracles, and tests compile far faster so.
add_compile_options(-O0)
add_compile_definitions(RIDGELINE_ROOT="${PROJECT_SOURCE_DIR}"
                        RIDGELINE_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

ridgeline_library(oracles support/oracles/*.cc OPTIONS -O2)
pkg_check_modules(proj REQUIRED IMPORTED_TARGET proj)
target_link_libraries(ridgeline_oracles PUBLIC ridgeline_peers GTest::gmock PkgConfig::proj)

ridgeline_library(test_support support/*.cc support/samples/*.cc support/serving/*.cc)
target_link_libraries(ridgeline_test_support PUBLIC
  ridgeline_cull_audit ridgeline_oracles absl::synchronization GDAL::GDAL
  nlohmann_json::nlohmann_json PkgConfig::epoxy PkgConfig::httplib)
target_link_libraries(ridgeline_oracles PUBLIC ridgeline_test_support)

# All that ./run test needs.
add_custom_target(tests DEPENDS installed embedded-simulator first-tick convoy)

function(ridgeline_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;PROPERTIES")
  add_executable(${name})
  ridgeline_sources(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE ridgeline_test_support GTest::gmock_main ${arg_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300 ${arg_PROPERTIES})
  add_dependencies(tests ${name})
endfunction()

ridgeline_tests(terrain_tests SOURCES base/*.cc terrain/*.cc terrain/*/*.cc)

ridgeline_tests(sight_tests
  SOURCES cull/*.cc gpu_kernels/*.cc engine/sight/*.cc
  LIBRARIES ridgeline_highway)

# With real data, one of these plans two thousand routes.
ridgeline_tests(route_tests SOURCES engine/route/*.cc engine/planning/*.cc PROPERTIES TIMEOUT 600)
ridgeline_tests(collision_tests SOURCES geometry/*.cc engine/collision/*.cc)
ridgeline_tests(engine_tests SOURCES engine/*.cc engine/scheduler/*.cc engine/scene/*.cc)

ridgeline_tests(service_tests
  SOURCES clients/cpp/*.cc server/access/*.cc server/monitoring/*.cc server/rpc/*.cc server/sessions/*.cc
          server/transport/*.cc
  LIBRARIES ridgeline_client ridgeline_rpc)

ridgeline_tests(program_tests
  SOURCES clients/cli/*.cc clients/cli/tables/*.cc loadtest/campaign_test.cc
          loadtest/disagreement_test.cc loadtest/scoreboard_test.cc
  LIBRARIES ridgeline_load_results ridgeline_tables)
target_compile_definitions(program_tests PRIVATE $<$<BOOL:${RIDGELINE_BENCH}>:RIDGELINE_BENCH>)

ridgeline_tests(gateway_tests SOURCES clients/dis/*.cc LIBRARIES ridgeline_dis)

# Each of these keeps every core busy by itself.
ridgeline_tests(operations_tests
  SOURCES server/app/*.cc deploy/*.cc loadtest/load_test.cc
  LIBRARIES ridgeline_client ridgeline_rpc
  PROPERTIES RUN_SERIAL TRUE)
if(RIDGELINE_SANITIZE)
  target_compile_definitions(operations_tests PRIVATE RIDGELINE_SANITIZED)
endif()

# These use the wheel as it is built, and Debian's own Python, which may not be first on the path.
find_program(RIDGELINE_PYTHON python3 HINTS /usr/bin)
set(wheel ${CMAKE_CURRENT_BINARY_DIR}/wheel)
add_test(NAME Python.wheel COMMAND ${PROJECT_SOURCE_DIR}/scripts/build_wheel.sh ${wheel} ${wheel}/site)
set_tests_properties(Python.wheel PROPERTIES
  FIXTURES_SETUP wheel ENVIRONMENT PYTHON=${RIDGELINE_PYTHON})
foreach(topic cigi console console_access console_faults console_scenes dis dis_review errors languages
              planning programs queries replay scenes splitting watching ways)
  add_test(NAME Python.${topic} COMMAND ${RIDGELINE_PYTHON} -B -m pytest -q -p no:cacheprovider
           ${CMAKE_CURRENT_SOURCE_DIR}/clients/python/test_${topic}.py)
  set_tests_properties(Python.${topic} PROPERTIES FIXTURES_REQUIRED wheel TIMEOUT 600
    ENVIRONMENT "PYTHONPATH=${wheel}/site;RIDGELINE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endforeach()

ridgeline_library(fuzz_targets fuzz/*_target*.cc)
target_sources(ridgeline_fuzz_targets PRIVATE fuzz/main.cc)  # so that it is linted
target_link_libraries(ridgeline_fuzz_targets PUBLIC ridgeline_cigi ridgeline_dis ridgeline_load_results
                      ridgeline_rpc ridgeline_tables)
ridgeline_tests(fuzz_tests SOURCES fuzz/replay_test.cc LIBRARIES ridgeline_fuzz_targets)
if(RIDGELINE_SANITIZE MATCHES fuzzer)
  add_executable(ridgeline-fuzz fuzz/main.cc)
  target_link_libraries(ridgeline-fuzz PRIVATE ridgeline_fuzz_targets -fsanitize=fuzzer)
endif()
