set(protos common terrain features sight rays radio profile viewshed coverage travel routes reach
           collisions edits scenes service)
list(TRANSFORM protos PREPEND ridgeline/v1/)
list(APPEND protos grpc/health/v1/health)
list(TRANSFORM protos APPEND .proto OUTPUT_VARIABLE sources)
list(TRANSFORM protos APPEND .pb.cc OUTPUT_VARIABLE generated)
list(APPEND generated ridgeline/v1/service.grpc.pb.cc)

add_custom_command(
  OUTPUT ${generated}
  COMMAND protobuf::protoc -I. --cpp_out=${CMAKE_CURRENT_BINARY_DIR} ${sources}
  COMMAND protobuf::protoc -I. --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ridgeline/v1/service.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${sources}
  COMMENT "Generating the gRPC API")

# One unit, which also lets reflection find every file. Each has two static arrays with these names.
set(unit "")
foreach(file IN LISTS generated)
  string(MAKE_C_IDENTIFIER ${file} own)
  string(APPEND unit "#define schemas ${own}_schemas\n#define file_default_instances ${own}_defaults\n"
                     "#include \"${file}\"\n#undef schemas\n#undef file_default_instances\n")
endforeach()
file(CONFIGURE OUTPUT api.pb.cc CONTENT "${unit}")
set_source_files_properties(${generated} PROPERTIES HEADER_FILE_ONLY ON)
add_library(ridgeline_proto STATIC ${generated} api.pb.cc scene_rules.cc)
target_compile_options(ridgeline_proto PRIVATE ${WARM})
target_include_directories(ridgeline_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(ridgeline_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf absl::strings
                      absl::synchronization)

find_package(OpenSSL REQUIRED)
ridgeline_library(credentials certificates.cc secret_file.cc OPTIONS ${COLD})
target_link_libraries(ridgeline_credentials PUBLIC absl::statusor absl::strings OpenSSL::Crypto)

if(RIDGELINE_PROGRAMS)
  add_custom_command(
    OUTPUT recording/recording.pb.cc recording/recording.pb.h
    COMMAND protobuf::protoc -I. --cpp_out=${CMAKE_CURRENT_BINARY_DIR} recording/recording.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS recording/recording.proto)
  add_library(ridgeline_recording STATIC recording/format.cc recording/recording.pb.cc)
  target_link_libraries(ridgeline_recording PUBLIC ridgeline_proto absl::status)
endif()
