/* What a kernel uses, as far as its text shows, together with the functions that it can call. */
#ifndef WARPSPIN_LAUNCH_USAGE_H
#define WARPSPIN_LAUNCH_USAGE_H
#include "launch/launch.h"
#include "launch/occupancy.h"

typedef struct {
    PtxVariables variables;  /* every variable that is named, once; also the global and constant ones of `children` */
    PtxFunctions children;   /* the kernels that it names, and that those do */
    PtxFunctions pointed_to; /* the other functions whose addresses it takes, or finds in its variables */
    bool calls_device_runtime;
    uint64_t static_shared; /* bytes */
    bool may_load_handles;  /* of textures or surfaces, from elsewhere than its parameters */
    unsigned barriers;      /* the highest named barrier plus one; 16 if a register names one */
} KernelUsage;

KernelUsage kernel_usage(Arena *arena, const PtxFunction *kernel);

/* The .global and .const variables that a launch can fill: the module's, and those declared within functions. */
PtxVariables kernel_symbols(Arena *arena, const PtxModule *module, const PtxFunction *kernel);

/* The most registers per thread that the kernel's directives leave to ptxas. */
unsigned kernel_register_cap(const PtxFunction *kernel);

CtaNeeds launch_needs(const Launch *launch, const KernelUsage *usage);

#endif
