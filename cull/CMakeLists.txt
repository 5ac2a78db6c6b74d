# Highway compiles each of these once for each instruction set, and so by itself.
set(kernels simd_culler.cc sight/cull_input.cc sight/horizons.cc temporal/buried_point_search.cc)
add_library(ridgeline_cull STATIC ${kernels})
ridgeline_sources(ridgeline_cull *.cc */*.cc EXCEPT ${kernels})
target_link_libraries(ridgeline_cull PUBLIC ridgeline_terrain PRIVATE ridgeline_highway)
# It changes no value, and lets the compiler vectorise surveys and the drawing of masks.
target_compile_options(ridgeline_cull PRIVATE -fno-trapping-math)
