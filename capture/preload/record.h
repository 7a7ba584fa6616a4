/* Turns a launch that the program asks for into launch XML. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_RECORD_H
#define WARPSPIN_CAPTURE_PRELOAD_RECORD_H
#include "capture/preload/api.h"
#include "capture/preload/modules.h"

/* `shape` has the grid, block, clusters, shared memory, carve-out and notes; `arguments` points at each parameter's
 * bytes. Fills in the item's kernel and its file or, with none, what it could reach. */
CudaError record_launch(Arena *arena, Kernel *kernel, const Launch *shape, void *const *arguments, WorkItem *item);
/* Ends the program once enough launches are stored. */
void record_stop_if_full(void);

#endif
