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
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${target}.stamp")
  set(options --manifest "${arg_MANIFEST}" --out "${arg_OUT}" --message-format gcc ${arg_ARGS})

  set(build build)
  if(arg_PACK AND arg_ZSTD)
    set(build pack --zstd)
  elseif(arg_PACK)
    set(build pack)
  endif()
  # shaderd leaves an output untouched if it would be the same, so a stamp records that it has run.
  add_custom_command(
    OUTPUT "${stamp}"
    COMMAND "${SHADERD_EXECUTABLE}" ${build} ${options} --depfile "${stamp}.d" --depfile-target "${stamp}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS "${arg_MANIFEST}"
    DEPFILE "${stamp}.d"
    COMMENT "Building shaders for ${target}"
    VERBATIM)

  set(header)
  if(arg_BINDINGS)
    set(header "${arg_OUT}/${arg_BINDINGS}")
    # Only Ninja remembers having run a command whose output stayed as it was.
    set(touch)
    if(NOT CMAKE_GENERATOR MATCHES "Ninja")
      set(touch COMMAND "${CMAKE_COMMAND}" -E touch "${header}")
    endif()
    add_custom_command(
      OUTPUT "${header}"
      COMMAND "${SHADERD_EXECUTABLE}" bindings ${options} --lang c -o "${header}"
      ${touch}
      DEPENDS "${stamp}"
      COMMENT "Building shader bindings for ${target}"
      VERBATIM)
  endif()

  add_custom_target(${target}_build ALL DEPENDS "${stamp}" ${header})
  add_library(${target} INTERFACE)
  add_dependencies(${target} ${target}_build)
  target_include_directories(${target} INTERFACE "${arg_OUT}")
endfunction()
