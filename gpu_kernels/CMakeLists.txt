# Makes gpu_kernels/<file>.h, which holds the shader's text as the constant <name>. Drivers know no
# #include, so the files that follow the name are pasted in here.
function(embed_shader file name)
  file(READ ${file} text)
  string(REPLACE "#extension GL_GOOGLE_include_directive : require" "" text "${text}")
  foreach(included IN LISTS ARGN)
    file(READ ${included} part)
    string(REPLACE "#include \"../${included}\"" "${part}" text "${text}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file} ${ARGN})
  file(CONFIGURE OUTPUT generated/gpu_kernels/${file}.h @ONLY CONTENT
       "#pragma once\ninline constexpr const char* @name@ = R\"glsl(@text@)glsl\";\n")
endfunction()

embed_shader(sight/sight_cull.comp kSightCullSource sight/line_cull.glsl sight/edge_cull.glsl)
embed_shader(sight/matrix_cull.comp kMatrixCullSource sight/line_cull.glsl sight/edge_cull.glsl)
embed_shader(pairs/pair_cull.comp kPairCullSource gl/loop_guard.glsl)
embed_shader(broad_phase/broad_phase_cull.comp kBroadPhaseCullSource gl/loop_guard.glsl)
embed_shader(broad_phase/prefix_sum.comp kPrefixSumSource)

ridgeline_library(gpu_kernels *.cc */*.cc OPTIONS ${WARM})
target_include_directories(ridgeline_gpu_kernels SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(ridgeline_gpu_kernels PRIVATE EGL_NO_X11)
target_link_libraries(ridgeline_gpu_kernels PUBLIC ridgeline_cull PRIVATE PkgConfig::epoxy ${CMAKE_DL_LIBS})
