/* How large a model each ready-made verifier takes. SPIN copies and hashes the whole state at each choice, so small
 * models get small verifiers. Both verifier.pml and the C code read this file. */
#ifndef WARPSPIN_MODELS_ROOM_H
#define WARPSPIN_MODELS_ROOM_H

#define TINY(tiny, small, medium, large) (tiny)
#define SMALL(tiny, small, medium, large) (small)
#define MEDIUM(tiny, small, medium, large) (medium)
#define LARGE(tiny, small, medium, large) (large)

/* The state. `tier` is one of the four above. */
#define ROOM_FOR_AGENTS(tier) tier(9, 32, 64, 250)
#define ROOM_FOR_WARPS(tier) tier(9, 32, 64, 250)
#define ROOM_FOR_SETS(tier) tier(10, 80, 192, 1024)
#define ROOM_FOR_OBJECTS(tier) tier(12, 80, 192, 1024)
#define ROOM_FOR_FLAG_WRITES(tier) tier(12, 32, 128, 2048)
#define ROOM_FOR_FLIGHT(tier) tier(36, 64, 128, 255)
#define ROOM_FOR_STATE(tier) tier(2048, 10240, 20480, 98304) /* bytes */
#define ROOM_FOR_FENCES(tier) 1
#define ROOM_FOR_WARPGROUPS(tier) 1

/* The fixed tables, whose unused pages cost nothing. */
#define ROOM_FOR_STEPS(tier) 4194304
#define ROOM_FOR_TURNS(tier) 4194304
#define ROOM_FOR_CLASSES(tier) 1048576
#define ROOM_FOR_CONFLICTS(tier) 8388608
#define ROOM_FOR_RULES(tier) 256

#endif
