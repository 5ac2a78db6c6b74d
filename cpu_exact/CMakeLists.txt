# Highway compiles this once for each instruction set, and so by itself.
set(kernels sight/head_starts.cc)
ridgeline_library(cpu_exact *.cc sight/*.cc radio/*.cc route/*.cc EXCEPT ${kernels})
ridgeline_sources(ridgeline_cpu_exact collision/*.cc)
target_sources(ridgeline_cpu_exact PRIVATE ${kernels})
target_link_libraries(ridgeline_cpu_exact PUBLIC ridgeline_cull absl::flat_hash_map
                      PRIVATE ridgeline_highway)
