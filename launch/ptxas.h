/* What ptxas makes of a kernel. It compiles the module's file, which takes seconds for a large kernel. */
#ifndef WARPSPIN_LAUNCH_PTXAS_H
#define WARPSPIN_LAUNCH_PTXAS_H
#include "extract/ptx/module.h"

typedef struct {
    unsigned registers;                 /* per thread */
    unsigned spill_stores, spill_loads; /* bytes of instructions' operands, as ptxas counts them */
} PtxasReport;

/* False if ptxas is not in PATH or refuses the module. `register_cap` is 0 for none; it overrides launch bounds. */
bool ptxas_report(const PtxModule *module, const PtxFunction *kernel, unsigned arch, unsigned register_cap,
                  PtxasReport *report);
/* 0 if ptxas cannot tell. */
unsigned ptxas_registers(const PtxModule *module, const PtxFunction *kernel, unsigned arch);

#endif
