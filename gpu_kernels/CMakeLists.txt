pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET epoxy)

# Makes gpu_kernels/<file>.h, which holds the shader's text as the constant <name>. Drivers know no
# #include, so the files that follow the name are pasted in here.
function(embed_shader file name)
  file(READ ${file} text)
  string(REPLACE "#extension GL_GOOGLE_include_directive : require" "" text "${text}")
  foreach(included IN LISTS ARGN)
    file(READ ${included} part)
    string(REPLACE "#include \"${included}\"" "${part}" text "${text}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file} ${ARGN})
  file(CONFIGURE OUTPUT generated/gpu_kernels/${file}.h @ONLY CONTENT
       "#pragma once\ninline constexpr const char* @name@ = R\"glsl(@text@)glsl\";\n")
endfunction()

embed_shader(sight_cull.comp kSightCullSource edge_cull.glsl)
embed_shader(pair_cull.comp kPairCullSource loop_guard.glsl)
embed_shader(crowd_cull.comp kCrowdCullSource loop_guard.glsl)
embed_shader(prefix_sum.comp kPrefixSumSource)

add_library(ridgeline_gpu_kernels STATIC
  crowd_kernel.cc device_choice.cc egl_context.cc gl_objects.cc gpu_culler.cc pair_kernel.cc
  prefix_sum.cc sight_kernel.cc tiled_map.cc)
target_include_directories(ridgeline_gpu_kernels SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(ridgeline_gpu_kernels PRIVATE EGL_NO_X11)
target_link_libraries(ridgeline_gpu_kernels PUBLIC ridgeline_terrain PRIVATE PkgConfig::epoxy ${CMAKE_DL_LIBS})
