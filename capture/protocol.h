/* How `warpspin capture` and the library inside the program talk: settings go in through the environment, launches
 * come out as files, and all else as lines of an event file. */
#ifndef WARPSPIN_CAPTURE_PROTOCOL_H
#define WARPSPIN_CAPTURE_PROTOCOL_H

#define SETTING_FOLDER "WARPSPIN_CAPTURE_FOLDER"
#define SETTING_EVENTS "WARPSPIN_CAPTURE_EVENTS"
#define SETTING_LAUNCHES "WARPSPIN_CAPTURE_LAUNCHES"
/* The rest may be absent. */
#define SETTING_ARCH "WARPSPIN_CAPTURE_ARCH"
#define SETTING_SMS "WARPSPIN_CAPTURE_SMS"
#define SETTING_DEVICES "WARPSPIN_CAPTURE_DEVICES"
#define SETTING_KERNEL "WARPSPIN_CAPTURE_KERNEL"
#define SETTING_LABEL "WARPSPIN_CAPTURE_LABEL"
#define SETTING_ASSUME_UNCHANGED "WARPSPIN_CAPTURE_ASSUME_UNCHANGED"

enum { MOST_DEVICES = 16 };

#define STOPPED_AT_CALL "the program was stopped at %s, which capture cannot follow"

/* The first character of an event's line; its text follows. */
typedef enum {
    EVENT_REGISTERED = 'R',   /* the program has CUDA code, and the library sees it */
    EVENT_OTHER_KERNEL = 'K', /* the mangled name of a launched kernel that was not the chosen one */
    EVENT_PROBLEM = 'P',      /* why something is missing from the capture */
    EVENT_GAP = 'G',          /* likewise, where the workload says so already */
    EVENT_FULL = 'F',         /* the program was stopped because enough launches are stored */
    EVENT_WORKLOAD = 'W',     /* the path of a process's workload file */
    EVENT_UNLAUNCHED = 'U',   /* the mangled name of a kernel that was not yet launched when results were read */
    EVENT_LAUNCHED = 'L',     /* that of a launched kernel */
    EVENT_UNCHECKED = 'N',    /* a library's call that launches kernels with no PTX */
} EventKind;

#endif
