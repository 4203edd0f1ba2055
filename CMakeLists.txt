cmake_minimum_required(VERSION 3.25)
project(partita VERSION 0.1.0 DESCRIPTION "An in-memory data grid on CAF" LANGUAGES CXX)

option(PARTITA_DEMO "Build the demos" OFF)
option(PARTITA_BENCH "Build the benchmarks" OFF)
option(PARTITA_SOAK "Build the soak test" OFF)
option(PARTITA_TESTS "Build the tests" OFF)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(Layers)

find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS serialization)
find_package(CAF REQUIRED MODULE)
find_package(fmt 9 REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Each layer sees the headers of those before it, and no others.
partita_layer(OBJECT messages Boost::serialization fmt::fmt)
target_include_directories(partita_messages SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
partita_layer(OBJECT processors partita_messages)
partita_layer(OBJECT cluster partita_processors)
partita_layer(OBJECT actors partita_cluster CAF::core spdlog::spdlog)
partita_stage(actors actors/partita.hpp partita.hpp)

set(partita_layers messages processors cluster actors)
add_library(partita STATIC)
add_library(partita::partita ALIAS partita)
foreach(layer IN LISTS partita_layers)
  target_sources(partita PRIVATE $<TARGET_OBJECTS:partita_${layer}>)
  target_include_directories(partita PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/stage/${layer}>)
endforeach()
target_include_directories(partita PUBLIC $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(partita PUBLIC cxx_std_20)
target_link_libraries(partita PUBLIC Boost::serialization CAF::core CAF::io fmt::fmt spdlog::spdlog
                                     Threads::Threads)
# Members know each other's lambdas by it.
target_link_options(partita INTERFACE LINKER:--build-id)

partita_layer(STATIC tests/harness partita)
partita_stage(harness tests/harness/harness.hpp harness.hpp)
add_library(partita::harness ALIAS partita_harness)
set_target_properties(partita_harness PROPERTIES EXPORT_NAME harness OUTPUT_NAME partita-harness)

include(Install)

add_subdirectory(apps)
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
