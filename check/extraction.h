/* Extraction under a check's options. */
#ifndef WARPSPIN_CHECK_EXTRACTION_H
#define WARPSPIN_CHECK_EXTRACTION_H
#include "check/check.h"
#include "extract/extract.h"

/* When the options' timeout ends if it starts now, in g_get_monotonic_time's microseconds. */
int64_t deadline_of(const CheckOptions *options);
/* For a subject that is a kernel. NULL, with diag filled, for bad input. The caller frees it. */
Extractor *open_extractor(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options,
                          int64_t deadline);

#endif
