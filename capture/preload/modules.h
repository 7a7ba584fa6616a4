/* The program's device code, as it registers it: a module for each translation unit, with kernels and variables. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_MODULES_H
#define WARPSPIN_CAPTURE_PRELOAD_MODULES_H
#include "capture/preload/memory.h"
#include "extract/launch/device.h"
#include "extract/launch/usage.h"

typedef struct Module Module;

typedef struct {
    Module *module;
    const char *name, *brief_name;
    const PtxFunction *function; /* NULL if there is no PTX for it, and then `fault` says why */
    const PtxModule *ptx;
    const char *fault;
    KernelUsage usage;
    VEC(const uint8_t *) readable; /* readable_bytes of each parameter, from the first launch on */
    int carveout;                  /* KiB; -1 for the largest */
    uint32_t cluster[3];           /* from cudaFuncSetAttribute; 0 if not set */
    unsigned registers;            /* 0 unless an occupancy query needed them */
    bool asked_ptxas;
} Kernel;

/* The kernel of a host function, with its PTX loaded. NULL if the function is no kernel. */
Kernel *modules_kernel(const void *host_function);
/* Whether some kernel has exactly this mangled or brief name. */
bool modules_have_kernel(const char *name);
/* The path of the module's PTX in the capture folder, where this puts it. */
const char *module_save(Module *module);

/* The memory of a variable, by its host shadow or by its declaration; NULL if there is none. */
Allocation *modules_symbol(const void *host_variable);
Allocation *module_variable(const PtxVariable *variable, MemoryKind kind);

const Device *pretended_device(void);
unsigned pretended_sms(void);

#endif
