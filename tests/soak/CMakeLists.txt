find_package(CLI11 REQUIRED)
partita_program(partita-soak *.cpp partita::harness CLI11::CLI11)
set_target_properties(partita-soak PROPERTIES UNITY_BUILD ON)
# Its time goes to the library, and its own templates are slow to optimize.
target_compile_options(partita-soak PRIVATE -O1)
