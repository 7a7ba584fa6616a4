# Installing, and the two kinds of release. Nothing that is installed holds PREFIX, so the tree can be moved.
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^.define WARPSPIN_VERSION "\(.*\)"/\1/p' base/version.h)
ROOT = $(DESTDIR)$(PREFIX)

.PHONY: install uninstall dist deb

$(BUILD)/warpspin.1: packaging/man-page packaging/man-page.awk $(BUILD)/warpspin
	packaging/man-page $(BUILD)/warpspin >$@

$(BUILD)/warpspin-config-version.cmake: packaging/warpspin-config-version.cmake.in base/version.h
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

# What `make` builds beside the program, in EXTRA_TARGETS, goes to lib/warpspin.
install: all $(BUILD)/warpspin.1 $(BUILD)/warpspin-config-version.cmake
	install -D -t "$(ROOT)/bin" $(BUILD)/warpspin
	install -D -t "$(ROOT)/lib/warpspin" $(EXTRA_TARGETS)
	install -D -m 644 -t "$(ROOT)/share/warpspin/python/warpspin" python/warpspin/*.py python/warpspin/py.typed
	install -D -m 644 -t "$(ROOT)/share/warpspin/python/startup" python/startup/sitecustomize.py
	install -D -m 644 -t "$(ROOT)/share/warpspin/models" models/*.pml models/*.h models/*.inc
	install -D -m 644 -t "$(ROOT)/share/warpspin/models/examples" models/examples/*.pml
	install -D -m 644 -t "$(ROOT)/share/cmake/warpspin" packaging/warpspin-config.cmake \
		$(BUILD)/warpspin-config-version.cmake
	install -D -m 644 -t "$(ROOT)/share/man/man1" $(BUILD)/warpspin.1
	install -D -m 644 packaging/completion.bash "$(ROOT)/share/bash-completion/completions/warpspin"
	install -D -m 644 -t "$(ROOT)/share/doc/warpspin" README.md LICENSE NOTICE
	install -D -m 644 -t "$(ROOT)/share/doc/warpspin/docs" docs/*
	find examples -type f ! -name '*.pyc' ! -name rules.mk -exec install -D -m 644 {} "$(ROOT)/share/doc/warpspin/{}" \;

uninstall:
	cd "$(ROOT)" && rm -rf bin/warpspin lib/warpspin share/warpspin share/cmake/warpspin share/doc/warpspin \
		share/man/man1/warpspin.1 share/bash-completion/completions/warpspin

# The last commit, without uncommitted changes.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=warpspin-$(VERSION)/ -o $(BUILD)/warpspin-$(VERSION).tar.gz HEAD

deb:
	@scripts/setup --deb
	rm -rf $(BUILD)/deb
	umask 022 && $(MAKE) --no-print-directory -s install DESTDIR=$(BUILD)/deb/debian/warpspin PREFIX=/usr
	packaging/deb $(BUILD) $(VERSION)
