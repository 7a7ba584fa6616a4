# `make mutants` changes the checker's rules one at a time, and fails if the kernels catch too few of the changes.
# `make mutants MUTANTS=--help` lists the options.
MUTATION := $(BUILD)/mutation
MUTATION_TESTS := $(addprefix tests/,main.c harness.c framed.c kernels_test.c)

.PHONY: mutants
mutants: $(CLI_OBJECTS) $(LIBRARY) $(MUTATION)/kernels
	@CC='$(CC)' CFLAGS='$(filter-out -W% -O% -g -D%,$(ALL_CFLAGS)) -D_GNU_SOURCE' VERIFIERS='$(VERIFIERS)' \
		OBJECTS='$(CLI_OBJECTS) $(LIBRARY) $(LIBS)' python3 -B dev/mutation/run.py $(MUTATION) $(MUTANTS)

# The kernels' suite alone, which takes the program from the folder that it runs in.
$(MUTATION)/kernels: $(MUTATION_TESTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -O0 -DVERDICTS_ONLY -DBUILD_FOLDER='"."' $(LDFLAGS) -o $@ $^ $(LIBS) -lcunit
