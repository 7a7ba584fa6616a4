// A49, short-vectors-are-whole. One CTA keeps storing pairs of equal words, and the others keep reading them. A pair
// whose words differ is torn. Nothing waits.
#include "trial.cuh"

enum Form { VECTOR, WIDE_WORD, TWO_WORDS };
constexpr int THREADS = 256, ROUNDS = 20'000;

template <Form form> DEVICE void store_pair(unsigned *pair, unsigned value) {
    if (form == VECTOR) asm volatile("st.relaxed.gpu.global.v2.u32 [%0], {%1, %1};" ::"l"(pair), "r"(value) : "memory");
    if (form == WIDE_WORD) *(volatile uint64_t *)pair = (uint64_t)value << 32 | value;
    for (int word = 0; form == TWO_WORDS && word < 2; word++) ((volatile unsigned *)pair)[word] = value;
}

template <Form form> DEVICE bool is_torn(const unsigned *pair) {
    if (form == WIDE_WORD) {
        uint64_t both = *(const volatile uint64_t *)pair;
        return (unsigned)both != both >> 32;
    }
    unsigned low, high;
    asm volatile("ld.relaxed.gpu.global.v2.u32 {%0, %1}, [%2];" : "=r"(low), "=r"(high) : "l"(pair) : "memory");
    return low != high;
}

template <Form form> __global__ void pass_pairs(unsigned *pairs, int stride) {
    unsigned *pair = pairs + threadIdx.x * stride, wrong = 0;
    for (unsigned round = 1; round <= ROUNDS; round++) {
        if (blockIdx.x)
            wrong += is_torn<form>(pair);
        else
            for (unsigned again = 0; again < 8; again++) store_pair<form>(pair, round * 8 + again);
    }
    if (blockIdx.x) tally(wrong, ROUNDS);
}

template <Form form> void try_form(Role role, const char *name) {
    for (int stride : {2, 32}) pass_pairs<form><<<SMS, THREADS>>>(device_zeros<unsigned>(THREADS * stride), stride);
    report(role, name);
}

int main() {
    try_form<VECTOR>(HABIT, "st.v2.u32 and ld.v2.u32");
    try_form<WIDE_WORD>(LAWFUL, "one 64-bit word");
    try_form<TWO_WORDS>(FAULTY, "two stores");
    return exit_status;
}
