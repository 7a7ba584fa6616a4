// The next frame is copied into an array while a kernel on another stream still samples it.
// arch: sm_90
// flags: capture
// bug: global_race
#include "hopper.cuh"
extern "C" __global__ void kernel(cudaTextureObject_t frame, float *to) {
  to[blockIdx.x * 32 + threadIdx.x] = tex2D<float>(frame, threadIdx.x + 0.5f, blockIdx.x + 0.5f);  // culprit
}
int main() {
  float *next = device_zeros<float>(32 * 32), *to = device_zeros<float>(32 * 32);
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {cudaResourceTypeArray};
  check(cudaMallocArray(&resource.res.array.array, &format, 32, 32));
  cudaTextureDesc sampling = {};
  cudaTextureObject_t frame;
  check(cudaCreateTextureObject(&frame, &resource, &sampling, nullptr));
  cudaStream_t one, two;
  check(cudaStreamCreate(&one)), check(cudaStreamCreate(&two));
  kernel<<<32, 32, 0, one>>>(frame, to);
#ifdef FIXED
  check(cudaStreamSynchronize(one));
#endif
  check(cudaMemcpy2DToArrayAsync(resource.res.array.array, 0, 0, next, 128, 128, 32, cudaMemcpyDeviceToDevice, two));
  return finish();
}
