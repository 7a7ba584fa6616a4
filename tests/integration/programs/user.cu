// With owner.cu, for -rdc. Each `rotate` has a race unless its variable is set.
extern __device__ int synchronized;
template <int> __device__ int shared_by_both;
static __device__ int private_to_each;
__device__ void clear_flag();
void set_in_owner(int value);

__device__ __forceinline__ void rotate(int *out, bool synchronize) {
    __shared__ int stage[64];
    stage[threadIdx.x] = threadIdx.x;
    if (synchronize) __syncthreads();
    out[threadIdx.x] = stage[(threadIdx.x + 1) % 64];
}

__global__ void rotate_by_extern(int *out) { rotate(out, synchronized); }
__global__ void rotate_by_template(int *out) { rotate(out, shared_by_both<0>); }
__global__ void rotate_by_static(int *out) { rotate(out, private_to_each); }
__global__ void call_owner() { clear_flag(); }

int main(int argc, char **) {
    int *out;
    cudaMalloc(&out, 64 * sizeof *out);
    set_in_owner(1);
    if (argc > 1) call_owner<<<1, 1>>>();
    rotate_by_extern<<<1, 64>>>(out);
    rotate_by_template<<<1, 64>>>(out);
    rotate_by_static<<<1, 64>>>(out);
}
