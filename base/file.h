/* Reading a whole file, up to a limit. */
#ifndef WARPSPIN_BASE_FILE_H
#define WARPSPIN_BASE_FILE_H
#include "base/diag.h"
#include <stddef.h>

/* The bytes of a file or a pipe, followed by a NUL, for g_free; or NULL with the cause in diag. */
char *file_read(Diag *diag, const char *path, unsigned most_mib, size_t *size);
bool file_is_within_limit(Diag *diag, const char *path, unsigned most_mib, size_t size);

#endif
