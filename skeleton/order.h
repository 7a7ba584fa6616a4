/* The times of ops that come without any. */
#ifndef WARPSPIN_SKELETON_ORDER_H
#define WARPSPIN_SKELETON_ORDER_H
#include "skeleton/skeleton.h"

/* An op that `may_run` refuses waits, as for a barrier; `did_run` is told of each op that runs, once it has its time.
 * Both may be NULL. An op keeps its old time until it runs. */
typedef struct {
    bool (*may_run)(void *data, const Op *op);
    void (*did_run)(void *data, const Op *op);
    void *data;
} OrderHooks;

/* Gives every op a time, and every signal its landing, by one undisturbed run of the ops: all times distinct and from
 * 1. What stays blocked comes last, in program order. */
void skeleton_order(Skeleton *skeleton, OrderHooks hooks);

#endif
