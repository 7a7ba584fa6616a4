/* What a run of several launches as one grid needs afterwards. */
#ifndef WARPSPIN_EXTRACT_TOGETHER_H
#define WARPSPIN_EXTRACT_TOGETHER_H
#include "extract/machine/machine.h"

/* Makes the skeleton's scopes mean between devices what they do between CTAs, or says what it cannot express. */
void finish_joint_run(Machine *machine);

#endif
