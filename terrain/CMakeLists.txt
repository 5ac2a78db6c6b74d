add_library(ridgeline_terrain STATIC
  bound_maps.cc cull_batch.cc cull_margin.cc demo_world.cc footprint.cc ground.cc sample_lines.cc
  world.cc)
target_link_libraries(ridgeline_terrain
  PUBLIC absl::status absl::statusor absl::strings absl::str_format
  PRIVATE Eigen3::Eigen)

add_library(ridgeline_terrain_io STATIC
  io/coordinate_systems.cc io/extents.cc io/fill_voids.cc io/gdal_support.cc io/import_terrain.cc
  io/mosaic.cc io/open_raster.cc io/pixel_map.cc io/raster_file.cc io/resample.cc
  io/working_frame.cc)
target_link_libraries(ridgeline_terrain_io PUBLIC ridgeline_terrain PRIVATE Eigen3::Eigen GDAL::GDAL)
