/* The top four bits of an unknown's key say what it stands for. Those of memory, in machine/memory.h, take 0 to 2. */
#ifndef WARPSPIN_EXTRACT_TERMS_KEYS_H
#define WARPSPIN_EXTRACT_TERMS_KEYS_H
#include <stdint.h>

#define KEY_OF_KIND(kind) ((uint64_t)(kind) << 60)
#define KIND_OF_KEY(key) ((key)&KEY_OF_KIND(15))

#define RESULT_KEY KEY_OF_KIND(3)      /* a result that is not followed */
#define CANCEL_KEY KEY_OF_KIND(4)      /* whether a try_cancel fails */
#define CONTENTS_KEY KEY_OF_KIND(5)    /* all that an object holds */
#define APART_KEY KEY_OF_KIND(6)       /* whether lanes that have diverged stay apart at an activemask */
#define TOTAL_KEY KEY_OF_KIND(7)       /* the total of many flags; see totals.h */
#define START_KEY KEY_OF_KIND(9)       /* what a counter starts from, if that is not followed */
#define STAND_IN_KEY KEY_OF_KIND(10)   /* any unknown, in a lemma */
#define DRAW_KEY KEY_OF_KIND(11)       /* a draw, numbered from 1 */
#define TWINS_KEY DRAW_KEY             /* how many twins draw; see machine/draw_order.c */
#define UNORDERED_KEY KEY_OF_KIND(12)  /* a draw to which the order of the run gives no value */
#define TICKET_KEY KEY_OF_KIND(13)     /* a ticket that is not the last */
#define ANY_RESULT_KEY KEY_OF_KIND(14) /* whatever a load gives */
#define PEER_KEY KEY_OF_KIND(15)       /* any lane's key in a match.any */

#endif
