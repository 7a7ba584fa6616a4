// Small programs, each with one bug. The first argument names the program, and a second mends it.
#include <string>

constexpr int THREADS = 64, CTAS = 2, WORDS = THREADS * CTAS, BYTES = WORDS * sizeof(int), RANKS = 2;

__device__ int variable[WORDS];
__managed__ int managed[WORDS];

__device__ int my_word() { return blockIdx.x * THREADS + threadIdx.x; }

__global__ void fill(int *to) { to[my_word()] = my_word(); }
__global__ void copy(int *to, const int *from) { to[my_word()] = from[my_word()]; }
__global__ void copy_variable(int *to) { to[my_word()] = variable[my_word()]; }
__global__ void copy_managed(int *to) { to[my_word()] = managed[my_word()]; }
__global__ void fill_at(int *base, long distance) { base[distance + my_word()] = 1; }
__global__ void point(int **table, int *target) { *table = target; }
__global__ void fill_through(int **table) { (*table)[my_word()] = 0; }
__global__ void scatter(int *to, const int *places) { to[places[my_word()] % WORDS] = my_word(); }

__global__ void barrier(int *own, int *peer) {
    asm volatile("st.release.sys.u32 [%0], 1;" ::"l"(peer) : "memory");
    for (int seen = 0; !seen;) asm volatile("ld.acquire.sys.u32 %0, [%1];" : "=r"(seen) : "l"(own) : "memory");
}

#define ON(stream) <<<CTAS, THREADS, 0, stream>>>

static cudaStream_t one, two;
static bool is_mended;

static int *zeros() {
    int *words;
    cudaMalloc(&words, BYTES);
    cudaMemset(words, 0, BYTES);
    cudaDeviceSynchronize();
    return words;
}

static void wait_if_mended() {
    if (is_mended) cudaDeviceSynchronize();
}

static void copy_to_symbol() {
    static const int values[WORDS] = {1};
    int *out = zeros();
    cudaMemcpyToSymbolAsync(variable, values, BYTES, 0, cudaMemcpyHostToDevice, one);
    wait_if_mended();
    copy_variable ON(two)(out);
}

static void pointer_to_variable() {
    int *out = zeros(), *address;
    cudaGetSymbolAddress((void **)&address, variable);
    fill ON(one)(address);
    wait_if_mended();
    copy_variable ON(two)(out);
}

static void managed_variable() {
    copy_managed ON(one)(zeros());
    wait_if_mended();
    managed[0] = 1;
    cudaDeviceSynchronize();
}

static void distance() {
    int *base = zeros(), *target = zeros(), *out = zeros();
    fill_at ON(one)(base, target - base);
    wait_if_mended();
    copy ON(two)(out, target);
}

static void stale_pointer() {
    int *out = zeros(), *first, *second;
    cudaMallocAsync(&first, BYTES, one);
    cudaFreeAsync(first, one);
    cudaMallocAsync(&second, BYTES, one);
    fill ON(one)(second);
    copy ON(one)(out, is_mended ? second : first);
}

// The places are distinct until a kernel clears them, through a pointer that was stored and then copied.
static void copied_table() {
    int *table = zeros(), *moved = zeros(), *places = zeros(), *out = zeros(), distinct[WORDS];
    for (int word = 0; word < WORDS; word++) distinct[word] = word;
    point<<<1, 1>>>((int **)table, places);
    fill ON(0)(moved);
    cudaMemcpy(moved, table, BYTES, cudaMemcpyDeviceToDevice);
    cudaMemcpy(places, distinct, BYTES, cudaMemcpyHostToDevice);
    if (!is_mended) fill_through ON(0)((int **)moved);
    scatter ON(0)(out, places);
}

// All work of one rank is issued before any of the next.
static void ranks() {
    int *data[RANKS], *flags[RANKS], *out[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        cudaSetDevice(rank);
        cudaDeviceEnablePeerAccess(1 - rank, 0);
        data[rank] = zeros(), flags[rank] = zeros(), out[rank] = zeros();
    }
    for (int rank = 0; rank < RANKS; rank++) {
        cudaSetDevice(rank);
        if (is_mended) fill ON(0)(data[rank]);
        barrier<<<1, 1>>>(flags[rank], flags[1 - rank]);
        if (!is_mended) fill ON(0)(data[rank]);
        copy ON(0)(out[rank], data[1 - rank]);
    }
}

int main(int argc, char **argv) {
    const std::string name = argv[1];
    is_mended = argc > 2;
    cudaStreamCreateWithFlags(&one, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&two, cudaStreamNonBlocking);
    if (name == "copy_to_symbol") copy_to_symbol();
    if (name == "pointer_to_variable") pointer_to_variable();
    if (name == "managed_variable") managed_variable();
    if (name == "distance") distance();
    if (name == "stale_pointer") stale_pointer();
    if (name == "copied_table") copied_table();
    if (name == "ranks") ranks();
    return cudaGetLastError();
}
