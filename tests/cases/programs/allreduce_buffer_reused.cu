// A one-shot all-reduce has a barrier at its start and none at its end. A fast rank's next call overwrites its
// staging buffer while the peer still reads it.
// arch: sm_80
// flags: capture --devices 2
// bug: global_race
#include "hopper.cuh"

constexpr int RANKS = 2, COUNT = 64, CALLS = 2;
struct Peers { unsigned *flags[RANKS]; float *staged[RANKS]; };

DEVICE void meet(const Peers &peers, int rank, unsigned epoch) {
    __syncthreads();
    if (threadIdx.x == 0) {
        unsigned got;
        asm volatile("st.release.sys.u32 [%0], %1;" ::"l"(peers.flags[1 - rank]), "r"(epoch) : "memory");
        do asm volatile("ld.acquire.sys.u32 %0, [%1];" : "=r"(got) : "l"(peers.flags[rank]) : "memory");
        while (got < epoch);
    }
    __syncthreads();
}

extern "C" __global__ void kernel(Peers peers, float *values, int rank, unsigned call) {
    peers.staged[rank][threadIdx.x] = values[threadIdx.x];  // culprit
    meet(peers, rank, 2 * call + 1);
    values[threadIdx.x] += peers.staged[1 - rank][threadIdx.x];  // culprit
#ifdef FIXED
    meet(peers, rank, 2 * call + 2);
#endif
}

int main() {
    Peers peers;
    float *values[RANKS];
    for (int r = 0; r < RANKS; r++) {
        check(cudaSetDevice(r));
        check(cudaDeviceEnablePeerAccess(1 - r, 0));
        peers.flags[r] = device_zeros<unsigned>(1);
        peers.staged[r] = device_zeros<float>(COUNT);
        values[r] = device_zeros<float>(COUNT);
        check(cudaDeviceSynchronize());
    }
    for (unsigned call = 0; call < CALLS; call++)
        for (int r = 0; r < RANKS; r++) {
            check(cudaSetDevice(r));
            kernel<<<1, COUNT>>>(peers, values[r], r, call);
        }
    return finish();
}
