/* Z3 takes minutes and gigabytes over a sum of a few hundred flags. Where the slots of a scan are not plainly apart, an
 * input that makes two of them one is guessed at instead. */
#ifndef WARPSPIN_EXTRACT_SCAN_MEETINGS_H
#define WARPSPIN_EXTRACT_SCAN_MEETINGS_H
#include "extract/meetings.h"

bool has_long_scan(const Meeting *meeting);
/* POSSIBLE or UNDECIDED. `questions` has one for each piece of the first access that may meet the second. */
Possibility guess_scan_meeting(const Meeting *meeting, const Values *questions, Value *condition);

#endif
