/* Whether a GPU would start a launch, and the error that the runtime returns if not. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_ADMISSION_H
#define WARPSPIN_CAPTURE_PRELOAD_ADMISSION_H
#include "capture/preload/api.h"
#include "capture/preload/modules.h"

/* Completes the launch of a kernel that has PTX, from the shape that the program passed. An error fills diag. */
CudaError admit_launch(Arena *arena, Diag *diag, Kernel *kernel, Launch *launch);

/* The bytes that a launch may ask for, as the program has set the kernel up. */
unsigned dynamic_shared_limit(const Kernel *kernel);

#endif
