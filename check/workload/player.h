/* The workload is played from its start on a shadow of the bytes that some launches need, and each kernel that can
 * reach them is run for its stores. player    what each item does to the shadow variants  a launch with what the shadow
 * holds pointers  the addresses among a kernel's stores */
#ifndef WARPSPIN_CHECK_WORKLOAD_PLAYER_H
#define WARPSPIN_CHECK_WORKLOAD_PLAYER_H
#include "check/workload/joint.h"
#include "check/workload/shadow.h"

enum { MOST_CARRIED = 16 << 20 }; /* bytes in all windows */

typedef struct {
    Review *review;
    Arena *arena; /* of this pass */
    Shadow shadow;
    Strings kernels; /* by origin, from FROM_FIRST_KERNEL */
    Intervals host_visible;
    Intervals shared;           /* with other processes, so far */
    const char *last_writer;    /* of bytes that the host can see */
    Intervals missing;          /* the windows that a further pass must add */
    Map variant_counts;         /* by first job */
    Map variants;               /* by first job and digest: its number among them */
    Map writers;                /* the jobs that were run for their stores */
    Intervals memory;           /* all the buffers of the workload */
    Map pointers;               /* that kernels have stored, by value: the origin for that kernel */
    Members *groups;            /* by a group's first item: the members that have been played */
    VEC(const Item *) deferred; /* those of them whose writes the shadow still lacks */
    const Ordering *ordering;   /* NULL until a group is run */
} Player;

/* What the play gives a launch that needs earlier stores. */
typedef struct {
    Job *alone, *preferred;
    Intervals pointed_at;   /* buffers that it can reach only by stored pointers */
    const char *pointer_by; /* a kernel that stored one */
} Variants;

/* player.c */

Provenance origin_for(Player *player, const char *kernel);
/* Adds the bytes of `reach` that lie around those needed. */
void add_windows(Arena *arena, Intervals *windows, const Intervals *needed, const Intervals *reach);
/* Plays the items up to `last`. `variants` is by item. */
void find_variants(Review *review, uint32_t last, Variants *variants);

/* variants.c */

Intervals given_bytes(Arena *arena, const Buffer *buffer, uint64_t address);
/* `first` with what the shadow now holds. With `kept`, a job that computes its stores to those bytes. */
Job *variant_of(Player *player, const Item *item, Job *first, const Intervals *kept);
/* With too many bytes to follow, all that earlier kernels can reach is theirs. */
void blame_all(Review *review, Variants *variants);

/* pointers.c */

Intervals all_buffers(const Review *review);
void note_pointers(Player *player, const Item *item, const Intervals *written);
/* Appends the run. A stored pointer to a buffer that the launch lacks would seem to point at nothing, so it is made
 * unknown. */
void add_without_loose_pointers(Arena *arena, const Player *player, const Item *item, ShadowRun run, ShadowRuns *runs);
/* Fills in `pointed_at`, if the launch has needed such a pointer. */
void find_pointed_at(const Player *player, const Item *item, Variants *variants);

#endif
