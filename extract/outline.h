/* Finding the clusters of a grid that do the same. */
#ifndef WARPSPIN_EXTRACT_OUTLINE_H
#define WARPSPIN_EXTRACT_OUTLINE_H
#include "extract/extract.h"

/* Chooses the clusters that stand for the rest, or lets all run. */
void choose_clusters(Extractor *extractor);
/* Whether clusters may signal each other, or draw from one word. */
bool shares_global_words(const Extractor *extractor);

#endif
