add_library(partita_child STATIC child.cpp)
partita_own_code(partita_child)
