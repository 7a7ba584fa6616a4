// Loads the kernel of loaded.cu through the driver: driver ROUTE FILE.
#include <cuda.h>
#include <dlfcn.h>
#include <fstream>
#include <iterator>
#include <stdio.h>
#include <stdlib.h>
#include <string>

#define CHECK(call)                                                                                                    \
    if (int error = call) exit(printf("%s gave %d\n", #call, error))

// As CuPy does, it finds NVRTC by name and asks for a cubin.
static std::string compile(const std::string &source) {
    void *nvrtc = dlopen("libnvrtc.so", RTLD_NOW);
    auto function = [nvrtc](const char *name) { return (int (*)(...))dlsym(nvrtc, name); };
    void *program;
    size_t size;
    const char *options[] = {"-arch=sm_90"};
    CHECK(function("nvrtcCreateProgram")(&program, source.c_str(), "loaded.cu", 0, nullptr, nullptr));
    CHECK(function("nvrtcCompileProgram")(program, 1, options));
    CHECK(function("nvrtcGetCUBINSize")(program, &size));
    std::string cubin(size, 0);
    CHECK(function("nvrtcGetCUBIN")(program, cubin.data()));
    std::ofstream("compiled.cubin") << cubin;
    return cubin;
}

static CUmodule load(const std::string &route, const char *path) {
    std::ifstream file(path);
    std::string image(std::istreambuf_iterator<char>(file), {});
    CUmodule module;
    if (route == "library") {
        CUlibrary library;
        CUkernel kernel;
        const char *name;
        CHECK(cuLibraryLoadFromFile(&library, path, nullptr, nullptr, 0, nullptr, nullptr, 0));
        CHECK(cuLibraryEnumerateKernels(&kernel, 1, library));
        CHECK(cuKernelGetName(&name, kernel));
        CHECK(name != std::string("mirror"));
        CHECK(cuLibraryGetModule(&module, library));
    } else if (route == "link") {
        CUlinkState linker;
        void *linked;
        CHECK(cuLinkCreate(0, nullptr, nullptr, &linker));
        CHECK(cuLinkAddData(linker, CU_JIT_INPUT_PTX, image.data(), image.size(), path, 0, nullptr, nullptr));
        CHECK(cuLinkComplete(linker, &linked, nullptr));
        CHECK(cuModuleLoadData(&module, linked));
        CHECK(cuLinkDestroy(linker));
    } else {
        if (route == "nvrtc") image = compile(image);
        CHECK(cuModuleLoadData(&module, image.c_str()));
    }
    image.assign(image.size(), '?');
    return module;
}

int main(int, char **argv) {
    std::string route = argv[1];
    CUdevice device;
    CUcontext context;
    // Capture replaces dlsym, which must still look from its caller's place: the library is next after the program.
    CHECK(dlsym(RTLD_NEXT, "cuInit") == nullptr);
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));

    CUmodule module = load(route, argv[2]);
    CUfunction mirror;
    CUdeviceptr synchronized;
    CHECK(cuModuleGetFunction(&mirror, module, "mirror"));
    CHECK(cuModuleGetGlobal(&synchronized, nullptr, module, "synchronized"));
    CHECK(cuMemsetD32(synchronized, getenv("SYNCHRONIZED") != nullptr, 1));

    struct {
        char tag = 'm';
        CUdeviceptr row;
        int last = 63;
    } packed;
    CHECK(cuMemAlloc(&packed.row, 64 * sizeof(int)));
    void *separate[] = {&packed.tag, &packed.row, &packed.last};
    if (route == "packed") {
        size_t size = sizeof packed;
        void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, nullptr};
        CHECK(cuLaunchKernel(mirror, 1, 1, 1, 64, 1, 1, 0, nullptr, nullptr, extra));
    } else if (route == "by-name") {
        auto look_up = (decltype(&cuGetProcAddress))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
        decltype(&cuLaunchKernelEx) launch;
        CHECK(look_up("cuLaunchKernelEx", (void **)&launch, 12000, 0, nullptr));
        CUlaunchConfig config = {1, 1, 1, 64, 1, 1};
        CHECK(launch(&config, mirror, separate, nullptr));
    } else if (route == "graph") {
        CUgraph graph;
        CUgraphNode node;
        CUgraphExec executable;
        CUDA_KERNEL_NODE_PARAMS launch = {nullptr, 1, 1, 1, 64, 1, 1, 0, separate, nullptr, (CUkernel)mirror};
        CHECK(cuGraphCreate(&graph, 0));
        CHECK(cuGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
        CHECK(cuGraphInstantiate(&executable, graph, 0));
        CHECK(cuGraphLaunch(executable, nullptr));
    } else if (route == "stream-capture") {
        CUstream stream;
        CUgraph graph;
        CUgraphExec executable;
        CHECK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
        CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        CHECK(cuLaunchKernel(mirror, 1, 1, 1, 64, 1, 1, 0, stream, separate, nullptr));
        CHECK(cuStreamEndCapture(stream, &graph));
        CHECK(cuGraphInstantiate(&executable, graph, 0));
        CHECK(cuGraphLaunch(executable, stream));
    } else {
        CHECK(cuLaunchKernel(mirror, 1, 1, 1, 64, 1, 1, 0, nullptr, separate, nullptr));
    }
    if (route == "missing") cuDestroyExternalMemory(nullptr);
    return cuCtxSynchronize();
}
