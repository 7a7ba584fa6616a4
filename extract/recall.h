/* A GEMM's main loop reads one operand by the tile's row and the other by its column, so few clusters show anything new
 * there. An outline recalls what each instruction of such a loop showed from the same inputs, and skips the loop if it
 * recalls them all. */
#ifndef WARPSPIN_EXTRACT_RECALL_H
#define WARPSPIN_EXTRACT_RECALL_H
#include "extract/machine/machine.h"
#include "extract/program/reading_loops.h"

/* What one instruction has shown since its loop began. */
typedef struct {
    uint64_t key; /* of its inputs */
    uint64_t conduct;
} Showing;

typedef struct {
    const ReadingLoop **loops; /* by header, like the next */
    bool *is_looked_at;
    Map index; /* by key: 1 + a place in `conducts` */
    VEC(uint64_t) conducts;

    /* The loop that is running, if any. */
    const ReadingLoop *loop;
    const RunningWarp *warp;
    uint64_t *total;   /* the conduct of its cluster */
    Showing *showings; /* by pc */
    bool is_spoiled;   /* it has had another effect, which skipping would lose */
} Recall;

Recall recall_new(Arena *arena, const Program *program);
/* For each path, as it starts. Returns where it goes on instead, or NO_PC. `total` is its cluster's conduct. */
uint32_t recall_loop(Recall *recall, Machine *machine, const RunningWarp *warp, const Path *path, uint64_t *total);

#endif
