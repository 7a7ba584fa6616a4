/* Matrices in shared memory, as wgmma and tcgen05 read them. */
#ifndef WARPSPIN_EXTRACT_INSTRUCTIONS_MATRICES_H
#define WARPSPIN_EXTRACT_INSTRUCTIONS_MATRICES_H
#include "extract/machine/machine.h"

/* How many bytes A or B spans along K. A sparse mma has twice the K, and A holds half of its elements. */
static inline unsigned depth_of_operand(bool is_b, bool is_sparse) { return is_b && is_sparse ? 64 : 32; }

typedef struct {
    uint64_t descriptor;
    bool is_tcgen05; /* its descriptor has that format, and not wgmma's */
    bool is_mn_major;
    unsigned rows; /* along M or N */
    unsigned depth_bytes, element_bytes;
} Matrix;

/* Records the read of a matrix from a CTA's shared memory. */
void read_matrix(Step *step, Op access, RunningCta *cta, Matrix matrix);
/* Where a swizzle of `width` bytes, or 0 for none, moves an address [PTX ISA, Swizzling Modes]. */
uint64_t swizzled(uint64_t address, unsigned width, unsigned atom);

#endif
