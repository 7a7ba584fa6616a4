// A graph that is built node by node lacks the edge from its clear to its kernel.
// arch: sm_80
// flags: capture
// bug: global_race
#include "hopper.cuh"

extern "C" __global__ void kernel(const int *keys, int *bins) { atomicAdd(&bins[keys[threadIdx.x] & 63], 1); }  // culprit

int main() {
    int *keys, *bins = device_zeros<int>(64);
    check(cudaMalloc(&keys, 128 * sizeof(int)));
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaGraphNode_t clear, count;
    cudaMemsetParams zeros = {bins, 0, 0, sizeof(int), 64, 1};
    void *arguments[] = {&keys, &bins};
    cudaKernelNodeParams launch = {(void *)kernel, dim3(1), dim3(128), 0, arguments, nullptr};
    check(cudaGraphCreate(&graph, 0));
    check(cudaGraphAddMemsetNode(&clear, graph, nullptr, 0, &zeros));
#ifdef FIXED
    check(cudaGraphAddKernelNode(&count, graph, &clear, 1, &launch));
#else
    check(cudaGraphAddKernelNode(&count, graph, nullptr, 0, &launch));
#endif
    check(cudaGraphInstantiate(&runnable, graph));
    for (int step = 0; step < 2; step++) check(cudaGraphLaunch(runnable, 0));
    return finish();
}
