/* The program's device code, as it registers it: a module for each translation unit, with kernels and variables.
 * A binary is the modules that are registered together: one, or all that were linked with -rdc. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_MODULES_H
#define WARPSPIN_CAPTURE_PRELOAD_MODULES_H
#include "capture/preload/fatbin.h"
#include "capture/preload/memory.h"
#include "launch/device.h"
#include "launch/usage.h"

typedef struct Binary Binary;
typedef struct Module Module;

typedef struct {
    Binary *binary;
    Module *module; /* the one that defines it */
    const char *name, *brief_name;
    const PtxFunction *function; /* NULL if there is no PTX for it, and then `fault` says why */
    const PtxModule *ptx;
    const char *fault;
    KernelUsage usage;
    bool is_opaque;                /* it calls another module, or a pointer, and so may use more than that */
    VEC(const uint8_t *) readable; /* readable_bytes of each parameter, from the first launch on */
    int carveout;                  /* KiB; -1 for the largest */
    /* From cudaFuncSetAttribute. */
    uint32_t cluster[3]; /* 0 if not set */
    bool needs_cluster, allows_large_cluster;
    int most_dynamic_shared; /* bytes; -1 if not set */
    unsigned registers;      /* 0 unless an answer depended on them */
    bool asked_ptxas;
    bool was_launched;
    bool is_of_library; /* it stands for whatever a library's call launches */
    const void *handle; /* its host function, or NULL */
    bool sized_a_grid;  /* an occupancy query used `registers` */
} Kernel;

/* The kernel of a host function, with its PTX loaded. NULL if the function is no kernel. */
Kernel *modules_kernel(const void *host_function);
/* Whether some kernel has exactly this mangled or brief name. */
bool modules_have_kernel(const char *name);
/* A kernel with no PTX that stands for those which a library's call launches. */
Kernel *modules_library_kernel(const char *call);
/* Tells the command of the kernels that are not launched yet. */
void modules_tell_unlaunched(void);
/* The path of the module's PTX in the capture folder, where this puts it. */
const char *module_save(Module *module);

/* Sets the kernel's `registers`, which stay 0 if ptxas cannot be asked. */
void kernel_count_registers(Kernel *kernel);

/* The memory of a variable, by its host shadow or by its declaration; NULL if there is none. */
Allocation *modules_symbol(const void *host_variable);
Allocation *kernel_variable(const Kernel *kernel, const PtxVariable *declaration);
/* The kernel's own declaration of the variable that has this memory; NULL if there is none, or it states no size. */
const PtxVariable *kernel_declaration(const Kernel *kernel, const Allocation *allocation);
/* Accounts for a kernel that did not run, and of which we do not know what it can reach. */
void modules_skip_opaque_kernel(const Kernel *kernel);

/* For the driver's calls, which load code as the program runs and find things in it by name. */
typedef VEC(Kernel *) Kernels;
Binary *modules_load(FatbinUnits units);
/* The entry that the device would run, or NULL. */
const FatbinEntry *modules_best_ptx(FatbinEntries entries);
/* Why some module of the binary has no PTX, or NULL. */
const char *binary_fault(const Binary *binary);
/* Each of these is its own host function. */
Kernels binary_kernels(const Binary *binary);
/* NULL if there is none. Where PTX is missing, any name may be a kernel's. */
Kernel *binary_kernel(Binary *binary, const char *name);
Allocation *binary_variable(const Binary *binary, const char *name);

const Device *pretended_device(void);
unsigned pretended_sms(void);

#endif
