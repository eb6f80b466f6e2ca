# For find_package(shaderd), from the archive for engines. It gives shaderd_add_shaders, and these targets:
#
#   shaderd::client           the shared library, for shaderd.h
#   shaderd::client_static    the same as a static library
#   shaderd::pack             shaderd_pack.h, which needs no library

cmake_path(SET _shaderd_root NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../..")
find_program(SHADERD_EXECUTABLE shaderd HINTS "${_shaderd_root}/bin" REQUIRED)
include("${CMAKE_CURRENT_LIST_DIR}/Shaderd.cmake")

if(NOT TARGET shaderd::pack)
  add_library(shaderd::pack INTERFACE IMPORTED)
  add_library(shaderd::client SHARED IMPORTED)
  set_target_properties(shaderd::pack shaderd::client PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_shaderd_root}/include")
  if(WIN32)
    set(_shaderd_system_libraries ws2_32 ntdll userenv ole32 advapi32 bcrypt)
    set_target_properties(shaderd::client PROPERTIES
      IMPORTED_LOCATION "${_shaderd_root}/bin/shaderd_client.dll"
      IMPORTED_IMPLIB "${_shaderd_root}/lib/libshaderd_client.dll.a")
  else()
    set(_shaderd_system_libraries pthread dl m rt)
    set_target_properties(shaderd::client PROPERTIES
      IMPORTED_LOCATION "${_shaderd_root}/lib/libshaderd_client.so"
      IMPORTED_NO_SONAME TRUE)
  endif()

  # It was built with mingw, whose objects MSVC's linker can't use.
  if(NOT MSVC)
    add_library(shaderd::client_static STATIC IMPORTED)
    set_target_properties(shaderd::client_static PROPERTIES
      IMPORTED_LOCATION "${_shaderd_root}/lib/libshaderd_client.a"
      INTERFACE_INCLUDE_DIRECTORIES "${_shaderd_root}/include"
      INTERFACE_LINK_LIBRARIES "${_shaderd_system_libraries}")
  endif()
endif()

unset(_shaderd_root)
unset(_shaderd_system_libraries)
