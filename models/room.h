/* How large a plan each ready-made verifier takes. SPIN copies and hashes the whole state at each choice, so small
 * plans get small verifiers. TIER is one of the four names below. Both verifier.pml and the C code read this file. */
#ifndef WARPSPIN_MODELS_ROOM_H
#define WARPSPIN_MODELS_ROOM_H

#define TINY(tiny, small, medium, large) (tiny)
#define SMALL(tiny, small, medium, large) (small)
#define MEDIUM(tiny, small, medium, large) (medium)
#define LARGE(tiny, small, medium, large) (large)

/* The state. */
#define ROOM_FOR_PROCESSES TIER(9, 32, 64, 250)
#define ROOM_FOR_WARPS TIER(9, 32, 64, 250)
#define ROOM_FOR_SETS TIER(10, 80, 192, 1024)
#define ROOM_FOR_OBJECTS TIER(12, 80, 256, 1024)
#define ROOM_FOR_FLAG_WRITES TIER(12, 32, 128, 2048)
#define ROOM_FOR_FLIGHT TIER(36, 64, 128, 255)
#define ROOM_FOR_STATE TIER(2048, 10240, 24576, 98304) /* bytes */

/* The fixed tables, whose unused pages cost nothing. */
#define ROOM_FOR_STEPS 4194304
#define ROOM_FOR_PHASES 4194304
#define ROOM_FOR_CLASSES 1048576
#define ROOM_FOR_CONFLICTS 8388608

#endif
