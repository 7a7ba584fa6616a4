/* Linked into the mutated program and its verifier. run.py steers both through the environment:
 *
 *     MUTATION_ACTIVE    the mutant to turn on
 *     MUTATION_LIMIT_MS  the CPU time after which a process is taken to hang
 *     MUTATION_HITS      a file in which a probe marks the mutants that would have changed something
 *     MUTATION_LISTINGS  a folder in which the verifier keeps its input, under the name of its arguments */
#include "dev/mutation/switch.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

int mutation_active;
char *mutation_hits;

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

/* CPU time, so that a busy machine kills no mutant. */
static void limit_time(void) {
    long limit = setting("MUTATION_LIMIT_MS");
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {limit / 1000, limit % 1000 * 1000}}, NULL);
}

static void set_switches(void) {
    mutation_active = (int)setting("MUTATION_ACTIVE");
    limit_time();
    const char *path = getenv("MUTATION_HITS");
    if (!path) return;
    int file = open(path, O_RDWR);
    if (file < 0) abort();
    mutation_hits = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

#ifdef VERIFIER
int verifier_main(int argc, char **argv);

static void keep_listing(const char *folder, int argc, char **argv) {
    char buffer[4096];
    int length = snprintf(buffer, sizeof buffer, "%s/%d", folder, getpid());
    for (int index = 1; index < argc; index++)
        length += snprintf(buffer + length, sizeof buffer - length, " %s", argv[index]);
    FILE *copy = fopen(buffer, "w");
    if (!copy) abort();
    for (ssize_t count; (count = pread(STDIN_FILENO, buffer, sizeof buffer, ftell(copy))) > 0;)
        fwrite(buffer, 1, (size_t)count, copy);
    fclose(copy);
}

#undef main
int main(int argc, char **argv) {
    set_switches();
    const char *folder = getenv("MUTATION_LISTINGS");
    if (folder) keep_listing(folder, argc, argv);
    return verifier_main(argc, argv);
}
#else
__attribute__((constructor)) static void start_program(void) {
    set_switches();
    pthread_atfork(NULL, NULL, limit_time);
}
#endif
