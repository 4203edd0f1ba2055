find_package(Catch2 REQUIRED)
include(Catch)
find_package(SQLite3 REQUIRED)

# Tests are many templates that run once, so optimizing them costs more time than it saves.
add_compile_options(-O0)

set(scripts "${CMAKE_CURRENT_SOURCE_DIR}/scripts")

partita_program(test-server processes/server.cpp)
partita_program(test-clash processes/clash.cpp)

find_program(GO go REQUIRED)
set(porcupine "${CMAKE_CURRENT_BINARY_DIR}/test-porcupine")
add_custom_command(OUTPUT "${porcupine}" COMMAND "${GO}" build -buildvcs=false -o "${porcupine}"
                   DEPENDS porcupine/main.go porcupine/go.mod
                   WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/porcupine")
add_custom_target(build-porcupine DEPENDS "${porcupine}")

option(PARTITA_THREADED_TESTS_ONLY "Leave out the tests that run in one thread" OFF)
set(patterns support/*.cpp grid/*.cpp processes/*_test.cpp)
if(NOT PARTITA_THREADED_TESTS_ONLY)
  list(APPEND patterns unit/*.cpp simulated/*.cpp simulated/*/*.cpp)
endif()
partita_program(partita-tests "${patterns}"
                partita::harness partita_child nlohmann_json::nlohmann_json SQLite3::SQLite3
                $<IF:$<VERSION_LESS:${Catch2_VERSION},3>,Catch2::Catch2,Catch2::Catch2WithMain>)
target_compile_definitions(partita-tests PRIVATE PARTITA_TEST_SERVER="$<TARGET_FILE:test-server>"
                                                 PARTITA_PORCUPINE="${porcupine}"
                                                 PARTITA_CERTIFY="${scripts}/certify.sh")
# Most of the compiler's time goes to the headers that the tests share.
set_target_properties(partita-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(group IN ITEMS unit/ grid/ simulated/ simulated/jobs/ simulated/maps/ simulated/streams/)
  file(GLOB sources ${group}*_test.cpp)
  string(MAKE_C_IDENTIFIER ${group} name)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
endforeach()
set_source_files_properties(support/grid.cpp processes/server_test.cpp PROPERTIES UNITY_GROUP grid_)
configure_file(.clang-tidy .clang-tidy COPYONLY)
add_dependencies(partita-tests test-server build-porcupine)
catch_discover_tests(partita-tests PROPERTIES TIMEOUT 300)

add_test(NAME two-types-with-one-name-stop-the-node COMMAND test-clash)
set_tests_properties(two-types-with-one-name-stop-the-node PROPERTIES
                     PASS_REGULAR_EXPRESSION "type_clash: grow .* shrink")

if(PARTITA_SOAK)
  find_package(CLI11 REQUIRED)
  partita_program(partita-chaos chaos/main.cpp partita_child CLI11::CLI11)
  target_compile_definitions(partita-chaos PRIVATE PARTITA_PORCUPINE="${porcupine}")
  set_target_properties(partita-chaos PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(partita-chaos build-porcupine)
  add_test(NAME a-slice-of-the-soak COMMAND partita-soak --seeds 1500)
  add_test(NAME a-slice-of-the-soak-of-features COMMAND partita-soak --features --seeds 1000)
  add_test(NAME a-slice-of-the-soak-of-jobs COMMAND partita-soak --jobs --seeds 1500)
  add_test(NAME a-slice-of-the-soak-of-streams COMMAND partita-soak --streams --seeds 400)
endif()

if(PARTITA_PROGRAM)
  partita_program(test-teller processes/teller.cpp)
  foreach(release IN ITEMS 1 2)
    add_library(test-accounts-${release} MODULE processes/accounts.cpp)
    partita_own_code(test-accounts-${release})
    target_compile_definitions(test-accounts-${release} PRIVATE ACCOUNTS_RELEASE=${release})
    target_link_libraries(test-accounts-${release} PRIVATE partita::plugin)
  endforeach()
  set_target_properties(test-accounts-1 PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # for the linter
  foreach(subject IN ITEMS commands monitoring upgrade etcd)
    add_test(NAME program-${subject}
             COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/program/${subject}.sh" $<TARGET_FILE:partita-program>
                     $<TARGET_FILE:test-teller> $<TARGET_FILE:test-accounts-1> $<TARGET_FILE:test-accounts-2>)
    set_tests_properties(program-${subject} PROPERTIES TIMEOUT 300)
  endforeach()
endif()

if(NOT PARTITA_DEMO)
  return()
endif()

add_test(NAME example-hello COMMAND example-hello)
set_tests_properties(example-hello PROPERTIES PASS_REGULAR_EXPRESSION "^Markham has 5 people\n$")
add_test(NAME example-manual COMMAND example-manual)
add_test(NAME example-jobs COMMAND example-jobs "${CMAKE_CURRENT_BINARY_DIR}")
add_test(NAME example-streams COMMAND example-streams)
partita_program(example-maps ../apps/examples/maps.cpp SQLite3::SQLite3)
add_test(NAME example-maps COMMAND example-maps "${CMAKE_CURRENT_BINARY_DIR}")
partita_program(example-guide examples/guide.cpp partita::harness)
add_test(NAME example-guide COMMAND example-guide)
partita_program(example-lost-update examples/lost_update.cpp partita::harness)
add_test(NAME example-lost-update COMMAND example-lost-update)
partita_program(example-box-office examples/box_office.cpp partita::harness)
add_test(NAME example-box-office COMMAND example-box-office test)
add_test(NAME example-box-office-sells-out COMMAND sh -c "seq 4 | $<TARGET_FILE:example-box-office>")
set_tests_properties(example-box-office-sells-out PROPERTIES PASS_REGULAR_EXPRESSION "3 has seat 3\n.*sold out")
add_test(NAME docs-quote-the-examples COMMAND "${scripts}/snippets.sh" "${PROJECT_SOURCE_DIR}")
add_test(NAME demo-tour COMMAND "${scripts}/tour.sh" $<TARGET_FILE:partita-demo>)
foreach(service IN ITEMS rate-limiter inventory positions fraud)
  add_test(NAME demo-${service} COMMAND partita-demo ${service})
endforeach()
add_test(NAME demo-words COMMAND "${scripts}/words.sh" $<TARGET_FILE:partita-demo>)
add_test(NAME installed-package COMMAND "${scripts}/install.sh" "${PROJECT_SOURCE_DIR}"
                                        "${PROJECT_BINARY_DIR}" "${CMAKE_CXX_COMPILER}")

# Without a mistake the file compiles, which the build shows.
add_library(test-mistakes OBJECT compile_errors/mistakes.cpp)
partita_own_code(test-mistakes)
target_link_libraries(test-mistakes PRIVATE partita::partita)
add_test(NAME mistakes-give-one-readable-error
         COMMAND "${scripts}/mistakes.sh" "${CMAKE_CURRENT_SOURCE_DIR}/compile_errors/mistakes.cpp"
                 "${CMAKE_CXX_COMPILER}" "-I$<JOIN:$<TARGET_PROPERTY:test-mistakes,INCLUDE_DIRECTORIES>,;-I>"
         COMMAND_EXPAND_LISTS)
