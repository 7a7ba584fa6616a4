/* The loops of an outline that only read, and leave nothing in registers. What each of their instructions shows of a
 * cluster then follows from a few registers at the loop's start. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_READING_LOOPS_H
#define WARPSPIN_EXTRACT_PROGRAM_READING_LOOPS_H
#include "extract/program/program.h"

/* An instruction that accesses memory or has witnesses. */
typedef struct {
    uint32_t pc;
    Indexes inputs;   /* places in the loop's */
    bool reads_index; /* it also depends on the CTA's index directly */
} Reading;

typedef struct {
    uint32_t first_order, last_order; /* of its blocks */
    uint32_t exit;                    /* the pc at which all lanes leave */
    Indexes inputs;                   /* registers */
    VEC(Reading) readings;
} ReadingLoop;

static inline bool is_in_reading_loop(const ReadingLoop *loop, const Block *block) {
    return block->order >= loop->first_order && block->order <= loop->last_order;
}

/* NULL if the loop with this header is none. */
const ReadingLoop *find_reading_loop(const Program *program, Arena *arena, uint32_t header);

#endif
