find_package(CLI11 REQUIRED)

file(GLOB demo_sources CONFIGURE_DEPENDS demo/*.cpp)
add_executable(partita-demo ${demo_sources})
partita_own_code(partita-demo)
target_link_libraries(partita-demo PRIVATE partita::partita partita_child CLI11::CLI11)

find_package(nlohmann_json REQUIRED)

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(partita-bench ${bench_sources})
partita_own_code(partita-bench)
target_compile_definitions(partita-bench PRIVATE PARTITA_PEERS_FOLDER="${PROJECT_BINARY_DIR}/peers")
target_link_libraries(partita-bench PRIVATE partita::partita partita_child CLI11::CLI11
                                            nlohmann_json::nlohmann_json)
