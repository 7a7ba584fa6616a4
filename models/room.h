/* How large a plan each ready-made verifier takes. SPIN copies and hashes the whole state at each choice, so small
 * plans get small verifiers. TIER is one of the names below. Both verifier.pml and the C code read this file. */
#ifndef WARPSPIN_MODELS_ROOM_H
#define WARPSPIN_MODELS_ROOM_H

#define TINY(tiny, small, medium, large, solo, pair, crowd) (tiny)
#define SMALL(tiny, small, medium, large, solo, pair, crowd) (small)
#define MEDIUM(tiny, small, medium, large, solo, pair, crowd) (medium)
#define LARGE(tiny, small, medium, large, solo, pair, crowd) (large)
/* For the graph of a cluster of one CTA, of two, and of more. */
#define SOLO(tiny, small, medium, large, solo, pair, crowd) (solo)
#define PAIR(tiny, small, medium, large, solo, pair, crowd) (pair)
#define CROWD(tiny, small, medium, large, solo, pair, crowd) (crowd)

/* The state. */
#define ROOM_FOR_PROCESSES TIER(9, 32, 64, 250, 1, 1, 1)
#define ROOM_FOR_WARPS TIER(9, 32, 64, 250, 17, 34, 112)
#define ROOM_FOR_SETS TIER(10, 80, 192, 1024, 28, 48, 192)
#define ROOM_FOR_OBJECTS TIER(12, 80, 256, 1024, 48, 96, 256)
#define ROOM_FOR_FLAG_WRITES TIER(12, 32, 128, 2048, 1, 1, 1)
#define ROOM_FOR_FLIGHT TIER(36, 64, 128, 255, 2, 2, 2)
#define ROOM_FOR_STATE TIER(2048, 10240, 24576, 98304, 4096, 10240, 24576) /* bytes */

/* The fixed tables, whose unused pages cost nothing. With powers of two, all the columns of a row would compete for one
 * set of the processor's cache. */
#define ROOM_FOR_STEPS 4200000
#define ROOM_FOR_PHASES 4200000
#define ROOM_FOR_CLASSES 1050000
#define ROOM_FOR_CONFLICTS 8400000

#endif
