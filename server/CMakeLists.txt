add_compile_definitions(RIDGELINE_VERSION="${PROJECT_VERSION}")

ridgeline_library(monitoring monitoring/*.cc OPTIONS ${COLD})
target_link_libraries(ridgeline_monitoring
  PUBLIC ridgeline_engine ridgeline_process
  PRIVATE prometheus-cpp::core)

ridgeline_library(rpc rpc/*.cc transport/*.cc sessions/*.cc access/*.cc recording/*.cc
                   OPTIONS ${WARM})
target_link_libraries(ridgeline_rpc
  PUBLIC ridgeline_credentials ridgeline_monitoring ridgeline_recording
  PRIVATE gRPC::grpc++_reflection)

add_subdirectory(console)

set(shared app/program.cc app/progress_log.cc app/settings_file.cc app/source_flags.cc app/world_source.cc)
ridgeline_library(program ${shared} OPTIONS ${COLD})
target_link_libraries(ridgeline_program
  PUBLIC ridgeline_monitoring CLI11::CLI11
  PRIVATE ridgeline_credentials tomlplusplus::tomlplusplus)

add_executable(ridgeline-import)
ridgeline_sources(ridgeline-import app/import_main.cc OPTIONS ${COLD})
target_link_libraries(ridgeline-import PRIVATE ridgeline_program)

add_executable(ridgeline-server)
ridgeline_sources(ridgeline-server app/*.cc EXCEPT ${shared} app/import_main.cc OPTIONS ${COLD})
target_link_libraries(ridgeline-server PRIVATE ridgeline_allocator ridgeline_console ridgeline_program)
