/* An edit of a skeleton changes its order but not its values. One undisturbed run shows, without a search, whether
 * the result can still stand for an edited kernel. */
#ifndef WARPSPIN_ANALYSIS_EDITED_RUN_H
#define WARPSPIN_ANALYSIS_EDITED_RUN_H
#include "skeleton/skeleton.h"

typedef enum {
    EDITED_RUN_IS_FAITHFUL,
    EDITED_RUN_HANGS,
    EDITED_RUN_REORDERS_FLAGS, /* so they would show other values than the skeleton has */
} EditedRun;

/* With `allows_hangs`, a hang is left for the search to explain. */
EditedRun try_edited_run(const Skeleton *skeleton, const Policies *policies, bool allows_hangs);

#endif
