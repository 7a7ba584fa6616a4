/* A linker script for the runtime's calls that take the very parameters of one of the driver's. */

cudaLibraryLoadData = cuLibraryLoadData;
cudaLibraryLoadFromFile = cuLibraryLoadFromFile;
cudaLibraryUnload = cuLibraryUnload;
cudaLibraryGetKernel = cuLibraryGetKernel;
cudaLibraryGetKernelCount = cuLibraryGetKernelCount;
cudaLibraryEnumerateKernels = cuLibraryEnumerateKernels;
cudaLibraryGetGlobal = cuLibraryGetGlobal;
