/* A line's signature names it in terms that outlast edits elsewhere: what it does, and which one it is of the
 * lines that do just that. Two phases of a kernel often touch the same bytes, and only this tells them apart. */
#ifndef WARPSPIN_REVIEW_SIGNATURE_H
#define WARPSPIN_REVIEW_SIGNATURE_H
#include "skeleton/skeleton.h"

typedef struct {
    uint64_t action; /* a hash of what it first does: to which bytes, with which lanes, in which functions */
    unsigned rank;   /* from 1, among the lines with that action; 0 if the skeleton does not have the line */
    unsigned peers;  /* how many those are */
    bool has_run;    /* if not, it runs only in another scenario, and its action is just its instruction */
} Signature;

typedef struct {
    Map places; /* from a place to 1 + its index in `list` */
    VEC(Signature) list;
} Signatures;

Signatures signatures_of(Arena *arena, const Skeleton *skeleton);
Signature signature_at(const Signatures *signatures, const Site *site);

#endif
