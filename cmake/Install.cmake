include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/kgprobe")
set_target_properties(kgprobe_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS kgprobe_cli)
install(TARGETS kgprobe EXPORT kgprobe-targets)
install(DIRECTORY include/kgprobe TYPE INCLUDE)
install(EXPORT kgprobe-targets NAMESPACE kgprobe:: DESTINATION "${package_folder}")
write_basic_package_version_file(kgprobe-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/FindLibtorch.cmake cmake/kgprobe-config.cmake
  "${PROJECT_BINARY_DIR}/kgprobe-config-version.cmake" DESTINATION "${package_folder}")
install(FILES LICENSE data/lexicon/LICENSE-WordNet.txt TYPE DOC)
