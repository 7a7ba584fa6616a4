/* A program that links the runtime statically never asks the loader for its functions. So before it starts, each one
 * that its symbol table names is overwritten with a jump to ours. */
#include "capture/preload/library.h"

#include "capture/preload/session.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

void *library_function(const char *name) {
    static const char anchor;
    Dl_info self;
    if (!(g_str_has_prefix(name, "cu") || g_str_has_prefix(name, "__cuda")) || !dladdr(&anchor, &self)) return NULL;
    void *library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) return NULL;
    Dl_info owner;
    void *function = dlsym(library, name);
    dlclose(library);
    return function && dladdr(function, &owner) && owner.dli_fbase == self.dli_fbase ? function : NULL;
}

#ifdef __x86_64__
/* A function too short for the jump is left alone: those of the runtime only jump on to a longer one. */
static void redirect(uint8_t *start, size_t size, void *target) {
    uint8_t jump[] = {0x49, 0xbb, [10] = 0x41, 0xff, 0xe3}; /* movabs $target, %r11; jmp *%r11 */
    if (size < sizeof jump) return;
    memcpy(jump + 2, (const void *)&target, sizeof target);
    uint8_t *page = start - (uintptr_t)start % (size_t)getpagesize();
    size_t length = (size_t)(start - page) + sizeof jump;
    if (mprotect(page, length, PROT_READ | PROT_WRITE) != 0) {
        session_tell(EVENT_PROBLEM, "cannot redirect the static CUDA runtime (%s); link with -cudart shared",
                     g_strerror(errno));
        session_stop();
    }
    memcpy(start, jump, sizeof jump);
    mprotect(page, length, PROT_READ | PROT_EXEC);
}

static void redirect_symbols(Elf *elf, Elf_Scn *section, uintptr_t base) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB) return;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        void *ours = name ? library_function(name) : NULL;
        if (ours)
            redirect((uint8_t *)(base + symbol.st_value), symbol.st_size, ours); // NOLINT(performance-no-int-to-ptr)
    }
}

/* The loader lists the program first. */
static int take_first_base(struct dl_phdr_info *object, size_t size, void *base) {
    (void)size;
    *(uintptr_t *)base = object->dlpi_addr;
    return 1;
}

__attribute__((constructor)) static void redirect_static_runtime(void) {
    uintptr_t base = 0;
    dl_iterate_phdr(take_first_base, &base);
    int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) redirect_symbols(elf, section, base);
    elf_end(elf);
    close(file);
}
#endif
