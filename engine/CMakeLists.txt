# ridgeline-gpu-check links the pipeline and the culled queries alone, so their units need no GDAL.
set(with_gdal bind_frame.cc engine.cc open_world.cc)
ridgeline_library(engine *.cc scheduler/*.cc gpu/*.cc EXCEPT ${with_gdal} OPTIONS ${WARM})
ridgeline_sources(ridgeline_engine ${with_gdal} OPTIONS ${COLD})
ridgeline_sources(ridgeline_engine collision/*.cc route/*.cc sight/*.cc)
# The option changes no value, and lets the compiler vectorise bare moves and the scan of expiries.
ridgeline_sources(ridgeline_engine planning/*.cc planning/search/*.cc OPTIONS -fno-trapping-math)
ridgeline_sources(ridgeline_engine scene/*.cc scene/sight/*.cc OPTIONS -fno-trapping-math)
# Every other folder is a kind of query.
file(GLOB queries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cc)
list(FILTER queries EXCLUDE REGEX "^(scheduler|gpu|collision|route|sight|planning|scene|example)/")
ridgeline_sources(ridgeline_engine ${queries})
target_link_libraries(ridgeline_engine PUBLIC
  ridgeline_cpu_exact ridgeline_gpu_kernels ridgeline_import absl::btree absl::cleanup absl::cord absl::flat_hash_set
  Threads::Threads)

# Ridgeline::engine is the same code as one shared library, so that its users need no headers of GDAL,
# GEOS or GL.
set(parts base geometry terrain frames import cull cpu_exact gpu_kernels engine)
list(TRANSFORM parts REPLACE .+ $<TARGET_OBJECTS:ridgeline_\\0>)
add_library(ridgeline_engine_shared SHARED ${parts})
add_library(Ridgeline::engine ALIAS ridgeline_engine_shared)
set_target_properties(ridgeline_engine_shared PROPERTIES
  EXPORT_NAME engine OUTPUT_NAME ridgeline-engine SOVERSION ${PROJECT_VERSION})
target_compile_features(ridgeline_engine_shared PUBLIC cxx_std_20)
target_include_directories(ridgeline_engine_shared PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)
target_link_libraries(ridgeline_engine_shared PUBLIC absl::statusor Threads::Threads PRIVATE ridgeline_engine)

# Copies a header, and all of ours that it includes, to `public` under include/. Includes are given
# the prefix too, so that no folder of ours can hide one of a user's.
function(publish_header header public)
  get_property(published GLOBAL PROPERTY published_headers)
  if(header IN_LIST published)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY published_headers ${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
  file(READ ${PROJECT_SOURCE_DIR}/${header} text)
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE ".*\"" "")
  list(FILTER includes EXCLUDE REGEX ^absl/)
  foreach(included IN LISTS includes)
    string(REPLACE "\"${included}\"" "\"ridgeline/engine/${included}\"" text "${text}")
    publish_header(${included} ridgeline/engine/${included})
  endforeach()
  file(CONFIGURE OUTPUT include/${public} @ONLY CONTENT "@text@")
endfunction()
publish_header(engine/engine.h ridgeline/engine.h)

# The example is a project of its own. It is built here too, so that it is linted and tested.
add_executable(embedded-simulator example/embedded_simulator.cc)
target_link_libraries(embedded-simulator PRIVATE Ridgeline::engine)
target_compile_options(embedded-simulator PRIVATE ${COLD})
