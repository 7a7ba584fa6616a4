/* The PTX in an image of device code, as the driver's calls take one: PTX text, a fatbin or a cubin. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_DRIVER_IMAGE_H
#define WARPSPIN_CAPTURE_PRELOAD_DRIVER_IMAGE_H
#include "capture/preload/fatbin.h"
#include <glib.h>

/* Our linker's output is the PTX of its inputs, each followed by this. An input with no PTX leaves an empty text. */
#define END_OF_LINKED_UNIT "\n// warpspin: end of a linked unit\n"

/* The units of an image, copied, since the program may free it. There is none if it is not device code. */
FatbinUnits image_units(Arena *arena, const void *image);

/* A copy of the cubin with the PTX in a section of its own, which a real driver ignores. */
GBytes *cubin_with_ptx(const void *cubin, size_t size, const char *ptx);

#endif
