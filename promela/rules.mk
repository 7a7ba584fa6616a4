# The ready-made verifiers: SPIN's translation of models/verifier.pml, compiled and then embedded in the program.
# They are SPIN's code and never take the sanitizers, so builds with other CFLAGS may share the folder.
VERIFIERS ?= $(BUILD)/verifiers
VERIFIER_NAMES := STALL-SMALL STALL-MEDIUM STALL-LARGE FULL-TINY GRAPH-SOLO GRAPH-PAIR GRAPH-CROWD
VERIFIER_SOURCES := $(addprefix models/,verifier.pml room.h ops.h steps.h tables.pml knowledge.pml barriers.pml search.pml graph.pml)

$(VERIFIERS)/%/pan: $(VERIFIER_SOURCES)
	@mkdir -p $(@D)
	cd $(@D) && spin -D$(subst -, -DTIER=,$*) -a "$(CURDIR)/models/verifier.pml" && spin -V >spin-version
	@# These start out zero. Clearing them again would touch every page of the tables, and take the compiler long.
	sed -i -E '/^\s*(the_\w+|reported)\.\w+\[l_in\] = 0;/d' $(@D)/pan.c
	@# Likewise for the stack, of which most searches use little.
	sed -i -z -E 's/tmp = \(char \*\) malloc\(n\);(.*)\tmemset\(tmp, 0, n\);\n/tmp = calloc(1, n);\1/' $(@D)/pan.c
	cd $(@D) && $(CC) -w -O2 -s -DNOBOUNDCHECK -DNOREDUCE -DSAFETY -DNOFAIR -DNOCOMP -DPRINTF -DMURMUR -DMEMLIM=1024 -o pan pan.c

$(BUILD)/promela/ready_made.o: $(VERIFIER_NAMES:%=$(VERIFIERS)/%/pan)
$(BUILD)/promela/ready_made.o $(BUILD)/tidy/promela/ready_made.passed: ALL_CFLAGS += -DVERIFIERS='"$(VERIFIERS)"'
