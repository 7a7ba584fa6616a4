/* A program that loads the driver for itself, behind a function that has a name of the driver's. */
#include <dlfcn.h>
#include <stdio.h>

__attribute__((noinline)) static int cuInit(unsigned flags) {
    puts("the program's own cuInit");
    int (*real)(unsigned) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit");
    return real(flags);
}

int main(void) { return cuInit(0); }
