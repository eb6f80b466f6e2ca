cmake_minimum_required(VERSION 3.20)
project(reload CXX)

# `cargo build --release` makes the library. Pass -DCMAKE_LIBRARY_PATH=DIR if it is elsewhere.
set(SHADERD_ROOT "${CMAKE_CURRENT_SOURCE_DIR}/../..")
find_library(SHADERD_LIBRARY shaderd_client PATHS "${SHADERD_ROOT}/target/release" REQUIRED)
find_package(Threads REQUIRED)

foreach(example reload material)
    add_executable(${example} ${example}.cpp)
    target_compile_features(${example} PRIVATE cxx_std_17)
    target_include_directories(${example} PRIVATE "${SHADERD_ROOT}/client/include")
    target_link_libraries(${example} PRIVATE "${SHADERD_LIBRARY}" Threads::Threads)
endforeach()
