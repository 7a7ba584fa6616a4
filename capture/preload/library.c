#include "capture/preload/library.h"

#include <dlfcn.h>
#include <glib.h>

void *library_function(const char *name) {
    static const char anchor;
    Dl_info self;
    if (!(g_str_has_prefix(name, "cu") || g_str_has_prefix(name, "__cuda")) || !dladdr(&anchor, &self)) return NULL;
    void *library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) return NULL;
    Dl_info owner;
    void *function = dlsym(library, name);
    dlclose(library);
    return function && dladdr(function, &owner) && owner.dli_fbase == self.dli_fbase ? function : NULL;
}
