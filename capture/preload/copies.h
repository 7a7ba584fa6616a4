/* The ways in which the runtime's calls describe a copy. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_COPIES_H
#define WARPSPIN_CAPTURE_PRELOAD_COPIES_H
#include "capture/preload/issue.h"

/* cudaPos and cudaExtent; x counts bytes. */
typedef struct {
    size_t x, y, z;
} Size3;

/* cudaPitchedPtr */
typedef struct {
    void *start;
    size_t pitch, width, height;
} PitchedPointer;

typedef struct {
    void *array;
    Size3 position;
    PitchedPointer pointer;
} CopySide;

/* cudaMemcpy3DParms */
typedef struct {
    CopySide from, to;
    Size3 size;
    int direction;
} Copy3D;

/* It does not return if a side is a CUDA array. */
Copy copy_of_3d(const Copy3D *copy);
/* The address of these bytes of a variable. Errors are kept as by cuda_fail. */
CudaError symbol_bytes(const void *symbol, size_t offset, size_t size, void **bytes);

#endif
