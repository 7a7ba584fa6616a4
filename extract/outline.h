/* Finding the clusters of a grid that do the same. */
#ifndef WARPSPIN_EXTRACT_OUTLINE_H
#define WARPSPIN_EXTRACT_OUTLINE_H
#include "extract/extract.h"

/* Chooses the clusters that stand for the rest, or lets all run. */
void choose_clusters(Extractor *extractor);
/* Whether the runs since have learnt something that the choice did not allow for. */
bool is_choice_outdated(const Extractor *extractor);

#endif
