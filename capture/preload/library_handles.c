#include "capture/preload/library_handles.h"

#include "capture/preload/session.h"

void *handle_new(LibraryHandles *handles, size_t size) {
    LOCK_SESSION;
    if (!handles->table) handles->table = g_hash_table_new_full(NULL, NULL, g_free, NULL);
    void *handle = g_malloc0(size);
    g_hash_table_add(handles->table, handle);
    return handle;
}

void *handle_find(const LibraryHandles *handles, void *handle) {
    LOCK_SESSION;
    return handles->table ? g_hash_table_lookup(handles->table, handle) : NULL;
}

bool handle_free(LibraryHandles *handles, void *handle) {
    LOCK_SESSION;
    return handles->table && g_hash_table_remove(handles->table, handle);
}
