find_package(CLI11 REQUIRED)
partita_program(partita-soak *.cpp partita::harness CLI11::CLI11)
