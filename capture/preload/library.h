/* This library's own exports, by name. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_LIBRARY_H
#define WARPSPIN_CAPTURE_PRELOAD_LIBRARY_H

/* NULL unless `name` is a function of CUDA that the library stands in for. */
void *library_function(const char *name);

#endif
