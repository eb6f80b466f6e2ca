cmake_minimum_required(VERSION 3.20)
project(game C)

set(SHADERD_ROOT "${CMAKE_CURRENT_SOURCE_DIR}/../.." CACHE PATH "A checkout of shaderd")
include("${SHADERD_ROOT}/cmake/Shaderd.cmake")

shaderd_add_shaders(shaders MANIFEST shaders/shaderd.toml PACK BINDINGS shaders.h)

add_executable(game game.c)
target_compile_features(game PRIVATE c_std_11)
target_include_directories(game PRIVATE "${SHADERD_ROOT}/client/include")
target_link_libraries(game PRIVATE shaders)
