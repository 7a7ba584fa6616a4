/* What all the states of one shape share. state.c fills it in, and restore.c puts it back in the machine. */
#ifndef WARPSPIN_EXTRACT_PROOF_FRAME_H
#define WARPSPIN_EXTRACT_PROOF_FRAME_H
#include "extract/machine/pending.h"
#include "extract/proof/prover.h"

typedef enum { IN_REGISTER, IN_MEMORY, IN_BARRIER, IN_TALLY } HomeKind;

/* Where a value is kept. */
typedef struct {
    uint64_t key;   /* the register, the byte of memory, the barrier's id or the tally's index */
    uint32_t owner; /* the actor, the number of bytes or the CTA's rank */
    Lanes lanes;
    uint64_t bits; /* the value, unless it is a slot's */
    uint8_t kind;
    bool is_slot;
} ValueHome;

typedef struct {
    uint32_t actor, reg;
    Hold hold;
} HeldRegister;

typedef struct {
    uint32_t actor;
    Op op;
    Pending state;
} CarriedRead;

struct Frame {
    VEC(RunningCta) ctas;
    VEC(RunningWarp) warps;
    VEC(RunningMbarrier) mbarriers; /* those of one CTA after another */
    VEC(HeldRegister) holds;
    VEC(CarriedRead) reads;
    VEC(Page) pages; /* with blanks for their values */
    VEC(ValueHome) homes;
    VEC(int32_t) mmas;
    const History *history;
};

#endif
