/* Has no CUDA code of its own, and loads library.cu as Python loads an extension. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv) {
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library) return 1;
    void (*run_library)(int *) = (void (*)(int *))dlsym(library, "run_library");
    run_library(NULL);
    return 0;
}
