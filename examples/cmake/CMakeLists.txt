# cmake -S . -B build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "Without -real, so that the program holds PTX")
project(transpose CUDA)

find_package(warpspin 0.1 REQUIRED)
enable_testing()

add_executable(transpose transpose.cu)
target_compile_options(transpose PRIVATE -lineinfo)

# Runs the program with no GPU, and checks each launch that it makes.
warpspin_add_test(NAME transpose TARGET transpose ARGS 3)

# Compiles the file by itself with a barrier left out, and passes only if that gives a race.
warpspin_add_test(NAME transpose_needs_both_barriers INPUT transpose.cu
  NVCC_FLAGS -DONE_BARRIER
  OPTIONS --block 16,16 --arg 1=3
  EXPECT shared_race)
