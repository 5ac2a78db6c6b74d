add_compile_definitions(RIDGELINE_VERSION="${PROJECT_VERSION}")

add_executable(ridgeline-skirmish examples/skirmish.cc)
target_compile_options(ridgeline-skirmish PRIVATE -O0)  # It only waits for the server.
target_link_libraries(ridgeline-skirmish PRIVATE ridgeline_client absl::str_format CLI11::CLI11)

# The guide's examples are a project of their own. They are built here too, so that they are linted.
add_executable(first-tick examples/first_tick/first_tick.cc)
target_link_libraries(first-tick PRIVATE Ridgeline::client)
add_executable(convoy examples/first_tick/convoy.cc)
target_link_libraries(convoy PRIVATE Ridgeline::client absl::str_format)

ridgeline_library(tables cli/tables/*.cc OPTIONS ${WARM})
target_link_libraries(ridgeline_tables
  PUBLIC ridgeline_base
  PRIVATE EXPAT::EXPAT nlohmann_json::nlohmann_json PkgConfig::geos)

find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
pkg_check_modules(cairo REQUIRED IMPORTED_TARGET cairo)
find_library(geotiff geotiff REQUIRED)
find_path(geotiff_headers xtiffio.h PATH_SUFFIXES geotiff libgeotiff REQUIRED)
add_executable(ridgeline)
ridgeline_sources(ridgeline cli/*.cc cli/commands/*.cc cli/input/*.cc cli/render/*.cc OPTIONS ${WARM})
target_include_directories(ridgeline SYSTEM PRIVATE ${geotiff_headers})
target_link_libraries(ridgeline PRIVATE
  ridgeline_client ridgeline_tables CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::cairo
  PNG::PNG TIFF::TIFF ${geotiff})
