// A surface's x counts bytes. Each CTA's offset is given in elements, so the tiles of neighbouring CTAs overlap.
// arch: sm_90
// flags: capture
// bug: global_race
#include "hopper.cuh"
extern "C" __global__ void kernel(cudaSurfaceObject_t image) {
#ifdef FIXED
  int x = (blockIdx.x * 32 + threadIdx.x) * sizeof(int);
#else
  int x = blockIdx.x * 32 + threadIdx.x * sizeof(int);
#endif
  surf2Dwrite<int>(threadIdx.x, image, x, blockIdx.y);  // culprit
}
int main() {
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaResourceDesc resource = {cudaResourceTypeArray};
  check(cudaMallocArray(&resource.res.array.array, &format, 512, 64, cudaArraySurfaceLoadStore));
  cudaSurfaceObject_t image;
  check(cudaCreateSurfaceObject(&image, &resource));
  kernel<<<dim3(16, 64), 32>>>(image);
  return finish();
}
