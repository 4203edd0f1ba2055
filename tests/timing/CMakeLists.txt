partita_program(harness-bench main.cpp partita::harness)
