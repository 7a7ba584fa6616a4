/* The capture folder. A new capture grows in a staging folder inside it, and replaces the old one only when whole. */
#ifndef WARPSPIN_CAPTURE_FOLDER_H
#define WARPSPIN_CAPTURE_FOLDER_H
#include "base/arena.h"
#include "base/diag.h"

#define PROGRAM_LOG "program.log"

typedef struct {
    const char *path;
    const char *staging; /* absolute */
    bool created;
} CaptureFolder;

/* Refuses a folder that holds anything but a capture. */
bool capture_folder_open(Arena *arena, Diag *diag, const char *path, CaptureFolder *folder);
bool capture_folder_commit(Diag *diag, const CaptureFolder *folder);
/* With no commit, this leaves the folder as it was before. So does a signal. */
void capture_folder_close(const CaptureFolder *folder);

#endif
