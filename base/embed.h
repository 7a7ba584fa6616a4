/* Files that are built into the program. The Makefile lists which objects depend on which files. */
#ifndef WARPSPIN_BASE_EMBED_H
#define WARPSPIN_BASE_EMBED_H

/* At file scope: `const char symbol[]` is the file at `path`, relative to the repository root, followed by a NUL. */
#define EMBED(symbol, path)                                                                                            \
    __asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"" path "\"\n.byte 0\n.popsection");                         \
    extern const char symbol[] __attribute__((visibility("hidden")))

#endif
