/* What is known of the real runtime that the program was linked with. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_STATIC_RUNTIME_H
#define WARPSPIN_CAPTURE_PRELOAD_STATIC_RUNTIME_H
#include <stdbool.h>

bool runtime_is_cuda_12(void);

#endif
