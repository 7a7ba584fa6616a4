/* Launch flags, applied to a launch. */
#ifndef WARPSPIN_LAUNCH_FLAGS_H
#define WARPSPIN_LAUNCH_FLAGS_H
#include "launch/launch.h"

/* All flags but --arg, --range and --pin. They need no kernel. */
bool launch_apply_shape_flags(Diag *diag, Launch *launch, const LaunchFlags *flags);
/* --arg, then --range, and then --pin. The launch has one argument for each parameter of the kernel. */
bool launch_apply_value_flags(Arena *arena, Diag *diag, Launch *launch, const LaunchFlags *flags,
                              const PtxModule *module, const PtxFunction *kernel);

bool flag_number(Diag *diag, const LaunchFlag *flag, unsigned least, unsigned most, unsigned *number);
/* X[,Y[,Z]], each at least 1. */
bool parse_dimensions(const char *text, uint32_t dimensions[3]);
/* "16,8": without the ones at the end. */
const char *dimensions_text(Arena *arena, const uint32_t dimensions[3]);

/* The most bytes of a buffer whose address we choose. */
#define LARGEST_PLACED_BUFFER (UINT64_C(1) << 35)
/* An address above every buffer and 2^36 from the last, or 0 if there is no room. */
uint64_t launch_free_address(const Launch *launch);

#endif
