# Compiles TARGET as all of the project's own code is compiled.
function(partita_own_code target)
  target_compile_features(${target} PRIVATE cxx_std_23)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>) # `__COUNTER__`
endfunction()

# Builds the program TARGET from the sources that match PATTERN. The other arguments are libraries.
function(partita_program target pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  add_executable(${target} ${sources})
  partita_own_code(${target})
  target_link_libraries(${target} PRIVATE partita::partita ${ARGN})
endfunction()

# Makes SOURCE includable as partita/NAME by those who can see LAYER.
function(partita_stage layer source name)
  set(folder "${PROJECT_BINARY_DIR}/stage/${layer}/partita")
  file(MAKE_DIRECTORY "${folder}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${source}" "${folder}/${name}" SYMBOLIC)
endfunction()

# Compiles FOLDER as partita_LAYER, a library of that KIND. The other arguments are what it may use.
function(partita_layer kind folder)
  cmake_path(GET folder FILENAME layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  add_library(partita_${layer} ${kind} ${sources})
  partita_own_code(partita_${layer})
  partita_stage(${layer} ${folder} ${layer})
  # Several sources at a time, as most of the compiler's time goes to the headers that they share.
  set_target_properties(partita_${layer} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON)
  target_compile_options(partita_${layer} PRIVATE -fno-semantic-interposition)
  # GCC cannot see that a small_vector keeps to its own room.
  target_compile_options(partita_${layer} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>)
  target_include_directories(partita_${layer} PUBLIC
                             $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/stage/${layer}>)
  target_link_libraries(partita_${layer} PUBLIC ${ARGN})
endfunction()
