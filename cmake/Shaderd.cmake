# shaderd_add_shaders(<target> MANIFEST <file> [OUT <folder>] [PACK [ZSTD]] [BINDINGS <header>] [ARGS <argument>...])
#
# Adds a target that runs shaderd only when one of its inputs has changed. OUT defaults to <target> in the current
# build folder. PACK also writes a pack for each of the manifest's targets there, and BINDINGS a C header of that name.
# Linking to <target> builds the shaders first, and puts OUT on the include path. Needs CMake 3.20.

find_program(SHADERD_EXECUTABLE shaderd REQUIRED)

function(shaderd_add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PACK;ZSTD" "MANIFEST;OUT;BINDINGS" "ARGS")
  if(NOT arg_MANIFEST OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "expected shaderd_add_shaders(<target> MANIFEST <file> [OUT ...] [PACK] [BINDINGS ...] [ARGS ...])")
  endif()
  if(NOT arg_OUT)
    set(arg_OUT "${target}")
  endif()
  cmake_path(ABSOLUTE_PATH arg_MANIFEST NORMALIZE)
  cmake_path(ABSOLUTE_PATH arg_OUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  set(index "${arg_OUT}/index.json")
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/${target}.d")
  set(options --manifest "${arg_MANIFEST}" --out "${arg_OUT}" --message-format gcc ${arg_ARGS})

  set(commands COMMAND "${SHADERD_EXECUTABLE}" build ${options} --depfile "${depfile}")
  set(header)
  if(arg_PACK)
    list(APPEND commands COMMAND "${SHADERD_EXECUTABLE}" pack ${options})
    if(arg_ZSTD)
      list(APPEND commands --zstd)
    endif()
  endif()
  if(arg_BINDINGS)
    set(header "${arg_OUT}/${arg_BINDINGS}")
    list(APPEND commands COMMAND "${SHADERD_EXECUTABLE}" bindings ${options} --lang c -o "${header}")
  endif()
  # shaderd leaves the index untouched if it is the same. Only Ninja remembers that the command has run anyway.
  if(NOT CMAKE_GENERATOR MATCHES "Ninja")
    list(APPEND commands COMMAND "${CMAKE_COMMAND}" -E touch "${index}")
  endif()

  add_custom_command(
    OUTPUT "${index}"
    BYPRODUCTS ${header}
    ${commands}
    DEPENDS "${arg_MANIFEST}" "${SHADERD_EXECUTABLE}"
    DEPFILE "${depfile}"
    COMMENT "Building shaders for ${target}"
    VERBATIM)
  add_custom_target(${target}_build ALL DEPENDS "${index}")
  add_library(${target} INTERFACE)
  add_dependencies(${target} ${target}_build)
  target_include_directories(${target} INTERFACE "${arg_OUT}")
endfunction()
