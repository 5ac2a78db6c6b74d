# The client library, its headers, and the .proto files for other languages.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Ridgeline)

install(TARGETS ridgeline_client ridgeline_credentials ridgeline_proto EXPORT RidgelineTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT RidgelineTargets NAMESPACE Ridgeline:: DESTINATION ${config_folder})
install(DIRECTORY clients/cpp/include/ridgeline ${PROJECT_BINARY_DIR}/proto/ridgeline
        TYPE INCLUDE FILES_MATCHING PATTERN *.h)
install(DIRECTORY proto/ridgeline TYPE INCLUDE FILES_MATCHING PATTERN *.proto)

# Every release keeps what earlier ones offered.
write_basic_package_version_file(RidgelineConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/RidgelineConfig.cmake ${PROJECT_BINARY_DIR}/RidgelineConfigVersion.cmake
        DESTINATION ${config_folder})
