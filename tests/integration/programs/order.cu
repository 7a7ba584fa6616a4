// Two launches on the same bytes, given in the way that the first argument names. With a second, they are ordered.
#include <cstdio>
#include <cstdlib>
#include <string>

#define CHECK(call) check(call, #call)

static void check(cudaError_t error, const char *call) {
    if (error == cudaSuccess) return;
    printf("%s: %s\n", call, cudaGetErrorString(error));
    exit(EXIT_FAILURE);
}

template <int Step> __global__ void add(int *row) { row[threadIdx.x] += Step; }

static int *row;
static cudaStream_t one, two;
static cudaEvent_t event;

static void in_streams(bool is_ordered) {
    add<1><<<1, 32, 0, one>>>(row); // first in streams
    CHECK(cudaEventRecord(event, one));
    if (is_ordered) CHECK(cudaStreamWaitEvent(two, event));
    add<2><<<1, 32, 0, two>>>(row); // second in streams
}

static void launch_graph(cudaGraph_t graph) {
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaGraphLaunch(executable, one));
}

static void in_a_captured_graph(bool is_ordered) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
    CHECK(cudaEventRecord(event, one));
    CHECK(cudaStreamWaitEvent(two, event));
    in_streams(is_ordered);
    CHECK(cudaEventRecord(event, two));
    CHECK(cudaStreamWaitEvent(one, event));
    CHECK(cudaStreamEndCapture(one, &graph));
    launch_graph(graph);
}

static void in_a_built_graph(bool is_ordered) {
    cudaGraph_t graph;
    cudaGraphNode_t allocation, first, second;
    CHECK(cudaGraphCreate(&graph, 0));
    cudaMemAllocNodeParams memory = {};
    memory.poolProps.allocType = cudaMemAllocationTypePinned;
    memory.poolProps.location.type = cudaMemLocationTypeDevice;
    memory.bytesize = 128;
    CHECK(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &memory));
    void *arguments[] = {&memory.dptr};
    cudaKernelNodeParams kernel = {(void *)add<1>, 1, 32, 0, arguments};
    CHECK(cudaGraphAddKernelNode(&first, graph, &allocation, 1, &kernel));
    CHECK(cudaGraphKernelNodeGetParams(first, &kernel));
    cudaGraphNodeParams general = {cudaGraphNodeTypeKernel};
    general.kernel.func = (void *)add<2>;
    general.kernel.gridDim = kernel.gridDim;
    general.kernel.blockDim = kernel.blockDim;
    general.kernel.kernelParams = kernel.kernelParams;
#if CUDART_VERSION < 13000
    CHECK(cudaGraphAddNode(&second, graph, is_ordered ? &first : &allocation, 1, &general));
#else
    CHECK(cudaGraphAddNode(&second, graph, is_ordered ? &first : &allocation, nullptr, 1, &general));
#endif
    launch_graph(graph);
}

static void on_two_devices(bool is_ordered) {
    add<1><<<1, 32>>>(row);
    if (is_ordered) CHECK(cudaDeviceSynchronize());
    CHECK(cudaSetDevice(1));
    CHECK(cudaDeviceEnablePeerAccess(0, 0));
    add<2><<<1, 32>>>(row);
}

// Stream 0 waits for the others unless the program is built for per-thread default streams.
static void in_the_default_stream() {
    add<1><<<1, 32, 0, one>>>(row);
    add<2><<<1, 32>>>(row);
}

static void with_a_missing_call() {
    size_t room;
    CHECK(cudaOccupancyAvailableDynamicSMemPerBlock(&room, add<1>, 8, 32));
    add<1><<<1, 32, room>>>(row);
    if (cudaDestroyExternalMemory(nullptr) == cudaSuccess) add<2><<<1, 32>>>(row);
}

int main(int argc, char **argv) {
    const std::string way = argv[1];
    CHECK(cudaStreamCreate(&one));
    CHECK(cudaStreamCreate(&two));
    CHECK(cudaEventCreate(&event));
    CHECK(cudaMalloc(&row, 128));
    if (way == "streams") in_streams(argc > 2);
    if (way == "captured") in_a_captured_graph(argc > 2);
    if (way == "built") in_a_built_graph(argc > 2);
    if (way == "devices") on_two_devices(argc > 2);
    if (way == "default") in_the_default_stream();
    if (way == "missing") with_a_missing_call();
    CHECK(cudaGetLastError());
}
