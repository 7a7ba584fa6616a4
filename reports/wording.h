/* The sentences that the formats share. They are plain text: each format escapes them in its own way. */
#ifndef WARPSPIN_REPORTS_WORDING_H
#define WARPSPIN_REPORTS_WORDING_H
#include "base/diag.h"
#include "reports/report.h"
#include "reports/sources.h"

/* Valid UTF-8 on one line, with nothing that a terminal or XML would act on or refuse. NULL gives "". */
const char *printable(Arena *arena, const char *text);
/* At most `most` characters of valid UTF-8, the last three of them dots if it was cut. */
const char *clipped(Arena *arena, const char *text, long most);
/* "1 error", "2 errors". */
const char *counted(Arena *arena, uint64_t count, const char *noun);
const char *joined(Arena *arena, Strings parts, const char *separator);

/* The innermost own line outside the instruction's wrappers, or NULL without line info. */
const SourceLine *line_to_edit(Arena *arena, const Site *site);
/* "kernel.cu:40" for that line, or else "PTX 812". */
const char *line_in_brief(Arena *arena, const Site *site);
/* Where an editor should go: that line, or else the PTX line, or else the PTX file. */
Loc site_loc(Arena *arena, const Report *report, const Site *site);
/* "kernel.cu:40", from site_loc. */
const char *site_address(Arena *arena, const Report *report, const Site *site);
/* "ring.cuh:12" */
const char *frame_in_brief(Arena *arena, const SourceLine *frame);
/* Every own line: "kernel.cu:40 > 25 > ring.cuh:12", or "" without line info. */
const char *own_in_brief(Arena *arena, const Site *site);
/* The same with the PTX line: "kernel.cu:40 > ring.cuh:12 (PTX 812)". */
const char *site_in_brief(Arena *arena, const Site *site);
/* The library frames of a chain, briefly, or NULL if there is none to show. */
const char *library_in_brief(Arena *arena, const Chain *chain);

const char *kernel_in_brief(Arena *arena, const Report *report);
/* "error", "accepted warning". */
const char *finding_label(Arena *arena, const Finding *finding);
/* Which flag changes how the finding is treated, or NULL if it has no assumption. */
const char *assumption_advice(Arena *arena, const Finding *finding);

/* `what` starts with a verb in the singular, which is made to agree with `who`. Either may be NULL. */
const char *agreeing(Arena *arena, const char *who, const char *what);
bool is_plural(const char *who);
/* "warps 4-7: read TMEM columns 0-31" */
const char *remark_text(Arena *arena, const FindingSite *remark);
/* "warp 0", "warp 0 (copy engine)", "loader (warp 0, copy engine)". */
const char *step_actor(Arena *arena, const ScheduleStep *step);
/* What it does, with its iteration or its number of runs. */
const char *step_deed(Arena *arena, const ScheduleStep *step);
/* "runs", "delayed" or "fails". */
const char *mark_name(StepMark mark);
/* `released_by`, or -1 if that is not another of the `count` steps. */
int step_releaser(const ScheduleStep *steps, size_t count, size_t index);

/* What follows the verdict's name: "kernel: 2 errors, 1 warning". */
const char *report_headline(Arena *arena, const Report *report);
/* The same for a whole run: "9 launches: 2 with a violation, 7 verified; the smallest that fails is --arg 3=0". */
const char *run_headline(Arena *arena, const Reports *reports);

#endif
