find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
add_compile_definitions(RIDGELINE_VERSION="${PROJECT_VERSION}")

add_library(ridgeline_pipeline STATIC
  pipeline/calibration.cc pipeline/elevation_job.cc pipeline/engine.cc pipeline/gpu_thread.cc
  pipeline/job_queue.cc pipeline/matrix_job.cc pipeline/pipeline.cc pipeline/sight_job.cc)
target_link_libraries(ridgeline_pipeline PUBLIC ridgeline_cpu_exact Threads::Threads)

add_library(ridgeline_monitoring STATIC address.cc monitoring/http_server.cc monitoring/metrics.cc)
target_link_libraries(ridgeline_monitoring
  PUBLIC ridgeline_pipeline
  PRIVATE PkgConfig::httplib prometheus-cpp::core)

add_library(ridgeline_rpc STATIC rpc/conversion.cc rpc/handlers.cc rpc/rpc_server.cc)
target_link_libraries(ridgeline_rpc
  PUBLIC ridgeline_monitoring ridgeline_proto ridgeline_terrain_io
  PRIVATE gRPC::grpc++_reflection)

add_executable(ridgeline-server flags.cc main.cc)
target_link_libraries(ridgeline-server PRIVATE
  ridgeline_rpc ridgeline_gpu_kernels CLI11::CLI11 spdlog::spdlog)
