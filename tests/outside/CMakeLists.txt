cmake_minimum_required(VERSION 3.25)
project(hello CXX)

find_package(partita REQUIRED)
add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE partita::partita)
add_executable(guide guide.cpp)
target_link_libraries(guide PRIVATE partita::harness)
