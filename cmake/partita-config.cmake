include(CMakeFindDependencyMacro)

find_dependency(Boost 1.74 CONFIG COMPONENTS serialization)
find_dependency(fmt)
find_dependency(OpenSSL 3)
find_dependency(spdlog)
find_dependency(Threads)

list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
find_dependency(CAF MODULE)
find_dependency(CSV MODULE)
find_dependency(PrometheusCore MODULE)
list(POP_FRONT CMAKE_MODULE_PATH)

include("${CMAKE_CURRENT_LIST_DIR}/partita-targets.cmake")
