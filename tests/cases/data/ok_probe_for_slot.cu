// Correct: a hash insert probes until it wins a slot, and only then writes the value.
// arch: sm_80
// flags: --block 64 --arg 1=zeros:1024 --arg 2=buffer:1024
// bug: none
extern "C" __global__ void kernel(const unsigned *keys, unsigned *owners, unsigned *values) {
    const unsigned key = keys[threadIdx.x] | 1;
    for (unsigned probe = 0; probe < 4; probe++) {
        const unsigned slot = (key * 2654435761u + probe) % 256;
        if (atomicCAS(&owners[slot], 0, key) != 0) continue;
        values[slot] = threadIdx.x;
        break;
    }
}
