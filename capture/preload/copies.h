/* The ways in which the runtime's calls describe a copy. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_COPIES_H
#define WARPSPIN_CAPTURE_PRELOAD_COPIES_H
#include "capture/preload/issue.h"

/* cudaPos and cudaExtent; x counts bytes, or the elements of an array. */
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

/* One side of a copy: a corner in an array, whose x counts bytes, or else plain memory. */
typedef struct {
    bool is_array;
    const void *array;
    Size3 corner;
    Pitched plain;
} CopyEnd;

static inline CopyEnd in_array(const void *array, size_t x, size_t y) {
    return (CopyEnd){.is_array = true, .array = array, .corner = {x, y, 0}};
}
static inline CopyEnd in_memory(const void *start, size_t pitch) {
    return (CopyEnd){.plain = {(void *)start, pitch, 0}};
}

/* `size.x` counts bytes. */
Copy copy_of_box(CopyEnd to, CopyEnd from, Size3 size);
/* The bytes go on from each row of an array to the next. */
Copy copy_of_run(CopyEnd to, CopyEnd from, size_t size);
Copy copy_of_3d(const Copy3D *copy);
/* The address of these bytes of a variable. Errors are kept as by cuda_fail. */
CudaError symbol_bytes(const void *symbol, size_t offset, size_t size, void **bytes);

#endif
