/* A function that the program puts into a stream or a graph. It runs at once, in the thread that issues it. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_HOST_FUNCTION_H
#define WARPSPIN_CAPTURE_PRELOAD_HOST_FUNCTION_H
#include "launch/workload.h"

/* Returns the bytes that it changed. Earlier changes are left to be taken as the host's writes. */
ByteRanges host_function_run(Arena *arena, void (*function)(void *), void *data);

#endif
