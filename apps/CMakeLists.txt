add_library(partita_child STATIC EXCLUDE_FROM_ALL support/child.cpp)
partita_own_code(partita_child)

if(PARTITA_PROGRAM)
  find_package(CLI11 REQUIRED)
  partita_program(partita-program program/*.cpp partita::host partita_child CLI11::CLI11
                  nlohmann_json::nlohmann_json)
  set_target_properties(partita-program PROPERTIES OUTPUT_NAME partita UNITY_BUILD ON)
  # It waits for the network. The members' code is the library's, which a host links first.
  target_compile_options(partita-program PRIVATE -O0)
endif()

if(PARTITA_DEMO)
  find_package(CLI11 REQUIRED)
  # Only the word count has work to do. It is linked first, so what it shares with them is optimized.
  add_library(partita_shows STATIC demo/fraud.cpp demo/main.cpp demo/services.cpp demo/tour.cpp demo/trio.cpp)
  partita_own_code(partita_shows)
  target_compile_options(partita_shows PRIVATE -O0)
  target_link_libraries(partita_shows PRIVATE partita::partita partita_child CLI11::CLI11)
  set_target_properties(partita_shows PROPERTIES UNITY_BUILD ON)
  partita_program(partita-demo demo/words.cpp partita_shows)
  foreach(example IN ITEMS hello manual jobs streams)
    partita_program(example-${example} examples/${example}.cpp)
    target_compile_options(example-${example} PRIVATE -O0)
  endforeach()
endif()

if(PARTITA_BENCH)
  find_package(CLI11 REQUIRED)
  partita_program(partita-bench bench/*.cpp partita_child CLI11::CLI11 nlohmann_json::nlohmann_json)
  set_target_properties(partita-bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  file(GLOB sources bench/*.cpp)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP rest)
  set_source_files_properties(bench/operations.cpp bench/node_operations.cpp bench/workbench.cpp
                              PROPERTIES UNITY_GROUP maps)
  target_compile_definitions(partita-bench PRIVATE PARTITA_PEERS_FOLDER="${PROJECT_BINARY_DIR}/peers")
  configure_file(bench/peers/jvm.options "${PROJECT_BINARY_DIR}/peers/jvm.options" COPYONLY)
endif()
