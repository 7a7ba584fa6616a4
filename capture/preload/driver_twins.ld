/* A linker script for the driver's calls that take the very parameters of one of the runtime's. */

cuDeviceCanAccessPeer = cudaDeviceCanAccessPeer;
cuDeviceGetP2PAttribute = cudaDeviceGetP2PAttribute;
cuDeviceGetPCIBusId = cudaDeviceGetPCIBusId;
cuCtxGetStreamPriorityRange = cudaDeviceGetStreamPriorityRange;

cuStreamCreateWithPriority = cudaStreamCreateWithPriority;
cuThreadExchangeStreamCaptureMode = cudaThreadExchangeStreamCaptureMode;

cuStreamGetFlags = cudaStreamGetFlags;
cuStreamGetFlags_ptsz = cudaStreamGetFlags_ptsz;
cuStreamGetPriority = cudaStreamGetPriority;
cuStreamGetPriority_ptsz = cudaStreamGetPriority_ptsz;
cuStreamGetDevice = cudaStreamGetDevice;
cuStreamGetDevice_ptsz = cudaStreamGetDevice_ptsz;
cuStreamGetId = cudaStreamGetId;
cuStreamGetId_ptsz = cudaStreamGetId_ptsz;
cuStreamAddCallback = cudaStreamAddCallback;
cuStreamAddCallback_ptsz = cudaStreamAddCallback_ptsz;
cuStreamBeginCapture_v2 = cudaStreamBeginCapture;
cuStreamBeginCapture_v2_ptsz = cudaStreamBeginCapture_ptsz;
cuStreamBeginCaptureToGraph = cudaStreamBeginCaptureToGraph;
cuStreamBeginCaptureToGraph_ptsz = cudaStreamBeginCaptureToGraph_ptsz;
cuStreamEndCapture = cudaStreamEndCapture;
cuStreamEndCapture_ptsz = cudaStreamEndCapture_ptsz;
cuStreamGetCaptureInfo_v3 = cudaStreamGetCaptureInfo_v3;
cuStreamGetCaptureInfo_v3_ptsz = cudaStreamGetCaptureInfo_v3_ptsz;
cuStreamUpdateCaptureDependencies_v2 = cudaStreamUpdateCaptureDependencies_v2;
cuStreamUpdateCaptureDependencies_v2_ptsz = cudaStreamUpdateCaptureDependencies_v2_ptsz;
cuMemAllocFromPoolAsync = cudaMallocFromPoolAsync;
cuMemAllocFromPoolAsync_ptsz = cudaMallocFromPoolAsync_ptsz;
cuGraphInstantiateWithParams = cudaGraphInstantiateWithParams;
cuGraphInstantiateWithParams_ptsz = cudaGraphInstantiateWithParams_ptsz;
cuGraphLaunch = cudaGraphLaunch;
cuGraphLaunch_ptsz = cudaGraphLaunch_ptsz;
cuGraphUpload = cudaGraphUpload;
cuGraphUpload_ptsz = cudaGraphUpload_ptsz;

cuDeviceGetDefaultMemPool = cudaDeviceGetDefaultMemPool;
cuDeviceGetMemPool = cudaDeviceGetMemPool;
cuDeviceSetMemPool = cudaDeviceSetMemPool;
cuMemPoolCreate = cudaMemPoolCreate;
cuMemPoolDestroy = cudaMemPoolDestroy;
cuMemPoolGetAttribute = cudaMemPoolGetAttribute;
cuMemPoolSetAttribute = cudaMemPoolSetAttribute;
cuMemPoolSetAccess = cudaMemPoolSetAccess;
cuMemPoolTrimTo = cudaMemPoolTrimTo;

cuArrayDestroy = cudaFreeArray;
cuMipmappedArrayDestroy = cudaFreeMipmappedArray;
cuMipmappedArrayGetLevel = cudaGetMipmappedArrayLevel;
cuTexObjectDestroy = cudaDestroyTextureObject;
cuSurfObjectDestroy = cudaDestroySurfaceObject;

cuDeviceGetGraphMemAttribute = cudaDeviceGetGraphMemAttribute;
cuDeviceSetGraphMemAttribute = cudaDeviceSetGraphMemAttribute;
cuDeviceGraphMemTrim = cudaDeviceGraphMemTrim;

cuGraphCreate = cudaGraphCreate;
cuGraphClone = cudaGraphClone;
cuGraphDestroy = cudaGraphDestroy;
cuGraphDestroyNode = cudaGraphDestroyNode;
cuGraphInstantiateWithFlags = cudaGraphInstantiateWithFlags;
cuGraphExecDestroy = cudaGraphExecDestroy;
cuGraphExecGetFlags = cudaGraphExecGetFlags;
cuGraphExecUpdate_v2 = cudaGraphExecUpdate;
cuGraphGetNodes = cudaGraphGetNodes;
cuGraphGetRootNodes = cudaGraphGetRootNodes;
cuGraphGetEdges_v2 = cudaGraphGetEdges_v2;
cuGraphAddDependencies_v2 = cudaGraphAddDependencies_v2;
cuGraphRemoveDependencies_v2 = cudaGraphRemoveDependencies_v2;
cuGraphNodeGetDependencies_v2 = cudaGraphNodeGetDependencies_v2;
cuGraphNodeGetDependentNodes_v2 = cudaGraphNodeGetDependentNodes_v2;
cuGraphNodeFindInClone = cudaGraphNodeFindInClone;
cuGraphNodeGetType = cudaGraphNodeGetType;
cuGraphNodeGetEnabled = cudaGraphNodeGetEnabled;
cuGraphNodeSetEnabled = cudaGraphNodeSetEnabled;

cuGraphAddEmptyNode = cudaGraphAddEmptyNode;
cuGraphAddChildGraphNode = cudaGraphAddChildGraphNode;
cuGraphAddEventRecordNode = cudaGraphAddEventRecordNode;
cuGraphAddEventWaitNode = cudaGraphAddEventWaitNode;
cuGraphAddHostNode = cudaGraphAddHostNode;
cuGraphAddKernelNode = cudaGraphAddKernelNode;
cuGraphAddMemAllocNode = cudaGraphAddMemAllocNode;
cuGraphAddMemFreeNode = cudaGraphAddMemFreeNode;
cuGraphAddMemsetNode = cudaGraphAddMemsetNode;
cuGraphChildGraphNodeGetGraph = cudaGraphChildGraphNodeGetGraph;
cuGraphKernelNodeSetAttribute = cudaGraphKernelNodeSetAttribute;
cuGraphKernelNodeSetParams = cudaGraphKernelNodeSetParams;
cuGraphExecKernelNodeSetParams = cudaGraphExecKernelNodeSetParams;
cuGraphMemsetNodeSetParams = cudaGraphMemsetNodeSetParams;
cuGraphExecMemsetNodeSetParams = cudaGraphExecMemsetNodeSetParams;
cuGraphHostNodeSetParams = cudaGraphHostNodeSetParams;
cuGraphExecHostNodeSetParams = cudaGraphExecHostNodeSetParams;
cuGraphExecChildGraphNodeSetParams = cudaGraphExecChildGraphNodeSetParams;
