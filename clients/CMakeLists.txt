add_library(ridgeline_client STATIC
  cpp/client.cc cpp/connection.cc cpp/credentials.cc cpp/scene.cc cpp/scene_call.cc
  cpp/scene_memory.cc cpp/scene_state.cc cpp/splitting.cc cpp/stream.cc)
target_include_directories(ridgeline_client PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ridgeline_client
  PUBLIC ridgeline_proto absl::statusor absl::strings
  PRIVATE ridgeline_credentials absl::str_format)

add_executable(ridgeline-skirmish example/skirmish.cc)
target_link_libraries(ridgeline-skirmish PRIVATE ridgeline_client absl::str_format CLI11::CLI11)

add_library(ridgeline_tables STATIC
  cli/csv_writer.cc cli/numbers.cc cli/table_reader.cc cli/text_file.cc cli/wkt.cc)
target_link_libraries(ridgeline_tables PUBLIC absl::statusor absl::strings)

find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
add_executable(ridgeline
  cli/collide_command.cc cli/elevation_command.cc cli/entity_table.cc cli/features_command.cc
  cli/info_command.cc cli/los_command.cc cli/main.cc
  cli/matrix_command.cc cli/options.cc cli/picture.cc cli/profile_command.cc cli/query_table.cc
  cli/rays_command.cc cli/route_commands.cc cli/route_geojson.cc cli/route_options.cc
  cli/route_picture.cc cli/route_table.cc cli/travel_input.cc
  cli/viewshed_command.cc cli/viewshed_grid.cc cli/viewshed_picture.cc cli/words.cc)
target_compile_definitions(ridgeline PRIVATE RIDGELINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ridgeline PRIVATE
  ridgeline_client ridgeline_tables absl::str_format CLI11::CLI11 nlohmann_json::nlohmann_json
  PNG::PNG TIFF::TIFF)
