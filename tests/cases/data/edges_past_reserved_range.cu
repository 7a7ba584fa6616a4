// Each vertex reserves a slot for each of its edges, and writes one more.
// arch: sm_90
// flags: --block 64 --grid 2 --range arg0:s32=0..3 --arg 1=zeros:4 --arg 2=buffer:2048
// bug: global_race
extern "C" __global__ void kernel(const int *degrees, int *count, int *frontier) {
    int vertex = blockIdx.x * blockDim.x + threadIdx.x;
    int degree = degrees[vertex];
    int first = atomicAdd(count, degree);
#ifndef FIXED
    degree++;
#endif
    for (int edge = 0; edge < degree; edge++) frontier[first + edge] = vertex;  // culprit
}
