// What the corpus programs share. Each runs one operation on buffers that it leaves unwritten.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <vector>

inline void require(bool condition, const char *what) {
    if (condition) return;
    std::fprintf(stderr, "error: %s\n", what);
    std::exit(1);
}

// The program's `count` arguments, which `usage` names.
inline std::vector<int> read_sizes(int argc, char **argv, int count, const char *usage) {
    require(argc == count + 1, usage);
    std::vector<int> sizes;
    for (int index = 1; index < argc; index++) {
        sizes.push_back(std::atoi(argv[index]));
        require(sizes.back() > 0, usage);
    }
    return sizes;
}

template <class Element> Element *device_array(size_t count) {
    void *memory = nullptr;
    require(cudaMalloc(&memory, (count ? count : 1) * sizeof(Element)) == cudaSuccess, "cudaMalloc failed");
    return static_cast<Element *>(memory);
}
