# The programs, with the manual and what it links to.
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)

install(TARGETS ${programs})
set(manual ${CMAKE_INSTALL_DATADIR}/doc/ridgeline)
install(FILES CHANGELOG.md README.md DESTINATION ${manual})
# The server has Leaflet built in.
install(FILES /usr/share/doc/libjs-leaflet/copyright DESTINATION ${manual} RENAME leaflet.copyright
        OPTIONAL)
install(DIRECTORY docs deploy DESTINATION ${manual})
install(DIRECTORY proto/ridgeline DESTINATION ${manual}/proto)
install(DIRECTORY clients/examples DESTINATION ${manual}/clients USE_SOURCE_PERMISSIONS
        PATTERN node_modules EXCLUDE)
install(FILES clients/dis/defaults.toml DESTINATION ${manual}/clients/dis)
install(DIRECTORY engine/example DESTINATION ${manual}/engine)
install(DIRECTORY clients/python/examples DESTINATION ${manual}/clients/python)
