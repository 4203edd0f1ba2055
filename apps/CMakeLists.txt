add_library(partita_child STATIC EXCLUDE_FROM_ALL support/child.cpp)
partita_own_code(partita_child)

if(PARTITA_PROGRAM)
  find_package(CLI11 REQUIRED)
  partita_program(partita-program program/*.cpp partita::host partita_child CLI11::CLI11
                  nlohmann_json::nlohmann_json)
  set_target_properties(partita-program PROPERTIES OUTPUT_NAME partita UNITY_BUILD ON)
  # It waits for the network. The members' code is the library's.
  target_compile_options(partita-program PRIVATE -O0)
endif()

if(PARTITA_DEMO)
  find_package(CLI11 REQUIRED)
  partita_program(partita-demo demo/*.cpp partita_child CLI11::CLI11)
  foreach(example IN ITEMS hello manual jobs streams)
    partita_program(example-${example} examples/${example}.cpp)
    target_compile_options(example-${example} PRIVATE -O0)
  endforeach()
  set_target_properties(partita-demo PROPERTIES UNITY_BUILD ON)
endif()

if(PARTITA_BENCH)
  find_package(CLI11 REQUIRED)
  partita_program(partita-bench bench/*.cpp partita_child CLI11::CLI11 nlohmann_json::nlohmann_json)
  set_target_properties(partita-bench PROPERTIES UNITY_BUILD ON)
  target_compile_definitions(partita-bench PRIVATE PARTITA_PEERS_FOLDER="${PROJECT_BINARY_DIR}/peers")
  configure_file(bench/peers/jvm.options "${PROJECT_BINARY_DIR}/peers/jvm.options" COPYONLY)
endif()
