ridgeline_library(terrain *.cc ground/*.cc indexes/*.cc)
ridgeline_sources(ridgeline_terrain features/*.cc edits/*.cc demo/*.cc OPTIONS ${WARM})
target_link_libraries(ridgeline_terrain PUBLIC ridgeline_base ridgeline_geometry absl::function_ref PRIVATE Eigen3::Eigen)

pkg_check_modules(proj REQUIRED IMPORTED_TARGET proj>=9.1)
ridgeline_library(frames frames/*.cc)
target_link_libraries(ridgeline_frames
  PUBLIC ridgeline_terrain
  PRIVATE Eigen3::Eigen GDAL::GDAL PkgConfig::proj)

find_package(BZip2 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(meshes REQUIRED IMPORTED_TARGET tinygltf tinyobjloader_double)
ridgeline_library(import import/*.cc import/sea/*.cc store/*.cc OPTIONS ${WARM})
ridgeline_sources(ridgeline_import import/rasters/*.cc OPTIONS ${WARM})
ridgeline_sources(ridgeline_import import/maps/*.cc import/tags/*.cc OPTIONS ${WARM})
ridgeline_sources(ridgeline_import import/features/*.cc import/meshes/*.cc OPTIONS ${COLD})
target_compile_definitions(ridgeline_import PRIVATE TINYOBJLOADER_USE_DOUBLE)
target_link_libraries(ridgeline_import
  PUBLIC ridgeline_frames
  PRIVATE absl::flat_hash_map absl::hash BZip2::BZip2 Eigen3::Eigen EXPAT::EXPAT GDAL::GDAL
          nlohmann_json::nlohmann_json PkgConfig::geos PkgConfig::meshes Threads::Threads ZLIB::ZLIB)
