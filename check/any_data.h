/* A kernel that is right whatever some buffers hold is right for what they do hold. See extract/bulk_data.h. */
#ifndef WARPSPIN_CHECK_ANY_DATA_H
#define WARPSPIN_CHECK_ANY_DATA_H
#include "check/worklist.h"

/* Before the first run. */
void allow_any_data(const Check *check);
/* For a pass that has stopped at bulk data. If true, the report is complete. Otherwise no later pass stops there. */
bool holds_for_any_data(Check *check);

#endif
