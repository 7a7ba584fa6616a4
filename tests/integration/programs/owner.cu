// With user.cu, for -rdc: this unit defines what that one uses.
__device__ int synchronized = 1;
template <int> __device__ int shared_by_both;
static __device__ int private_to_each;

__device__ __noinline__ void clear_flag() { synchronized = 0; }

__global__ void keep(int *out) { *out = shared_by_both<0> + private_to_each; }

void set_in_owner(int value) {
    cudaMemcpyToSymbol(shared_by_both<0>, &value, sizeof value);
    cudaMemcpyToSymbol(private_to_each, &value, sizeof value);
}
