find_package(CLI11 REQUIRED)
partita_program(partita-soak *.cpp partita::harness CLI11::CLI11)
set_target_properties(partita-soak PROPERTIES UNITY_BUILD ON)
