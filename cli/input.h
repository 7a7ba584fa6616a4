/* A command's input as a file or a folder to read: CUDA source is compiled first, and a program is captured. */
#ifndef WARPSPIN_CLI_INPUT_H
#define WARPSPIN_CLI_INPUT_H
#include "cli/options.h"

typedef struct {
    const char *path;
    const char *origin;     /* the source or the program that `path` was made from, or NULL */
    const char *scratch;    /* the temporary folder that then holds it */
    bool target_is_guessed; /* nothing said which device to compile for */
    Strings notes;          /* what a verdict must state of how it was made */
    Strings gaps;           /* why launches of the program may be missing */
} Input;

/* input_close must follow, whether it fails or not. */
bool input_open(Arena *arena, Diag *diag, const Options *options, Input *input);
void input_close(const Input *input);

#endif
