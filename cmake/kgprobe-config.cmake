# For find_package(kgprobe), which gives the target kgprobe::kgprobe. The library is static, so a
# program needs what it was built with; put that prefix in CMAKE_PREFIX_PATH too.
include(CMakeFindDependencyMacro)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
foreach(package IN ITEMS Threads CURL fmt hwy Libtorch nlohmann_json OpenSSL pugixml simdjson
                         spdlog utf8proc yaml-cpp ZLIB)
  find_dependency(${package})
endforeach()
include("${CMAKE_CURRENT_LIST_DIR}/kgprobe-targets.cmake")
