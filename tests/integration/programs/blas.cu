// A kernel prepares a vector, and cuBLAS scales it and sums it up.
#include <cublas_v2.h>

__global__ void prepare(float *x) { x[threadIdx.x] = 1; }

int main() {
    cublasHandle_t blas;
    cudaStream_t stream;
    float *x;
    float factor = 2;
    float sum;
    if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) || cudaMalloc(&x, 128)) return 1;
    if (cublasCreate(&blas) || cublasSetStream(blas, stream) || cublasSetSmCountTarget(blas, 8)) return 2;
    prepare<<<1, 32, 0, stream>>>(x);
    if (cublasSscal(blas, 32, &factor, x, 1) || cublasSasum(blas, 32, x, 1, &sum)) return 3;
    return cublasDestroy(blas);
}
