// A 64-bit key probes a few slots. Only the thread that fills a slot may write its value, not one that finds the key.
// arch: sm_90
// flags: --block 32 --grid 2 --arg 1=zeros:2048 --arg 2=buffer:1024
// bug: global_race
extern "C" __global__ void kernel(const unsigned long long *keys, unsigned long long *slots, int *values) {
    int item = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long key = keys[item];
    if (!key) return;
    unsigned slot = key * 0x9e3779b97f4a7c15 >> 56;
    for (int probe = 0; probe < 4; probe++, slot = (slot + 1) % 256) {
        unsigned long long found = atomicCAS(&slots[slot], 0, key);
#ifdef FIXED
        if (found == key) return;
#endif
        if (found != 0 && found != key) continue;
        values[slot] = item;  // culprit
        return;
    }
}
