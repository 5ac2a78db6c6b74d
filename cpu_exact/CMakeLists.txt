add_library(ridgeline_cpu_exact STATIC
  cull_input.cc feature_lookup.cc ground_tester.cc profile.cc sight_tester.cc simd_culler.cc
  solid_tester.cc transmittance.cc volume_crossing.cc)
target_link_libraries(ridgeline_cpu_exact
  PUBLIC ridgeline_terrain
  PRIVATE absl::inlined_vector hwy::hwy)
# SSSE3 adds little to the portable code. Vectors of unknown size cannot be members of structs.
target_compile_definitions(ridgeline_cpu_exact PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
