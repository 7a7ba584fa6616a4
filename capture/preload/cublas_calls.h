/* cuBLAS has a runtime of its own, which capture cannot enter, and kernels with no PTX. So the library plays its
 * handles, and takes each routine for one unchecked launch. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_CUBLAS_CALLS_H
#define WARPSPIN_CAPTURE_PRELOAD_CUBLAS_CALLS_H
#include <stdbool.h>

/* Whether the real function may run, because it only looks at its arguments. */
bool cublas_is_harmless(const char *name);
/* Stands in for each function that has no stand-in of its own. `inside` is an address in the real function. */
int cublas_other_call(void *handle, const void *inside);

#endif
