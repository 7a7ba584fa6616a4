/* The handles that capture gives out in the place of a library. Each call takes the session's lock. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_LIBRARY_HANDLES_H
#define WARPSPIN_CAPTURE_PRELOAD_LIBRARY_HANDLES_H
#include <glib.h>
#include <stdbool.h>

/* A zeroed one is empty. */
typedef struct {
    GHashTable *table;
} LibraryHandles;

/* So many zeroed bytes. */
void *handle_new(LibraryHandles *handles, size_t size);
/* NULL unless it is one of these. */
void *handle_find(const LibraryHandles *handles, void *handle);
/* False unless it is one of these. */
bool handle_free(LibraryHandles *handles, void *handle);

#endif
