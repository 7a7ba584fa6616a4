/* A file leaves out the times that the reader can work out. Only their order matters. */
#ifndef WARPSPIN_SKELETON_XML_TIMES_H
#define WARPSPIN_SKELETON_XML_TIMES_H
#include "skeleton/skeleton.h"

/* Gives all ops their times, by a run that keeps the flags in the order of those that they have. If no run can, the
 * times stay as they are. */
void recover_times(Skeleton *skeleton);

/* A copy in which only the flags have times, which count from 1, and from which recover_times gets back the order of
 * the original. NULL if it would not. */
const Skeleton *without_times(Arena *arena, const Skeleton *skeleton);

#endif
