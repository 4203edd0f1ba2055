cmake_minimum_required(VERSION 4.4)
file(STRINGS messages/release.hpp release REGEX "version = ")
string(REGEX MATCH "[0-9.]+" release "${release}")
project(partita VERSION ${release} DESCRIPTION "An in-memory data grid on CAF" LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Partita needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

option(PARTITA_PROGRAM "Build the partita program" ${PROJECT_IS_TOP_LEVEL})
option(PARTITA_DEMO "Build the demos" OFF)
option(PARTITA_BENCH "Build the benchmarks" OFF)
option(PARTITA_SOAK "Build the soak test" OFF)
option(PARTITA_TESTS "Build the tests" OFF)
option(PARTITA_FUZZ "Build the fuzzers, with Clang" OFF)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(Layers)

find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS serialization)
find_package(CAF REQUIRED MODULE)
find_package(CSV REQUIRED MODULE)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(PrometheusCore REQUIRED MODULE)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Each layer sees the headers of those before it, and no others.
partita_layer(OBJECT messages Boost::serialization fmt::fmt)
target_include_directories(partita_messages SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
partita_layer(OBJECT processors partita_messages CSV::csv)
partita_layer(OBJECT cluster partita_processors)
partita_layer(OBJECT actors partita_cluster CAF::core spdlog::spdlog)
target_include_directories(partita_actors SYSTEM PRIVATE "${TOML_INCLUDE_DIR}")
target_link_libraries(partita_actors PRIVATE nlohmann_json::nlohmann_json OpenSSL::SSL Prometheus::core)
partita_stage(actors actors/partita.hpp partita.hpp)
partita_stage(processors processors/connectors/json.hpp json.hpp)

set(partita_layers messages processors cluster actors)

# All but the library itself, for a shared library whose types a node is to load.
add_library(partita_plugin INTERFACE)
add_library(partita STATIC)
foreach(layer IN LISTS partita_layers)
  target_sources(partita PRIVATE $<TARGET_OBJECTS:partita_${layer}>)
  target_include_directories(partita_plugin INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/stage/${layer}>)
endforeach()
target_include_directories(partita_plugin INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(partita_plugin INTERFACE cxx_std_20) # all that the headers need
target_link_libraries(partita_plugin INTERFACE Boost::serialization CAF::core CAF::io CSV::csv fmt::fmt
                                               spdlog::spdlog Threads::Threads)
# Members know each other's lambdas by it.
target_link_options(partita_plugin INTERFACE LINKER:--build-id)
target_link_libraries(partita PUBLIC partita_plugin PRIVATE OpenSSL::SSL Prometheus::core)

# For a program that loads such libraries, which then call its copy of Partita.
add_library(partita_host INTERFACE)
target_link_libraries(partita_host INTERFACE partita)
target_link_options(partita_host INTERFACE LINKER:--export-dynamic
                    "LINKER:--whole-archive,$<TARGET_FILE:$<TARGET_NAME:partita>>,--no-whole-archive")

partita_layer(STATIC tests/harness partita)
partita_stage(harness tests/harness/harness.hpp harness.hpp)
set_target_properties(partita_harness PROPERTIES OUTPUT_NAME partita-harness)

add_library(partita::partita ALIAS partita)
foreach(part IN ITEMS plugin host harness)
  add_library(partita::${part} ALIAS partita_${part})
  set_target_properties(partita_${part} PROPERTIES EXPORT_NAME ${part})
endforeach()

add_subdirectory(apps)
if(PROJECT_IS_TOP_LEVEL)
  include(Install)
  include(Package)
else()
  set_target_properties(partita_harness PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(PARTITA_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(PARTITA_BENCH)
  add_subdirectory(tests/timing)
endif()
enable_testing()
if(PARTITA_SOAK)
  add_subdirectory(tests/soak)
endif()
if(PARTITA_TESTS)
  add_subdirectory(tests)
endif()
