# Each tests/unit/**/test_NAME.c is a Check program of its own; the other files there support them.
UNIT_SOURCES := $(call sources,tests/unit)
UNIT_TESTS := $(foreach file,$(UNIT_SOURCES),$(if $(filter test_%,$(notdir $(file))),$(file)))
UNIT_SUPPORT := $(filter-out $(UNIT_TESTS),$(UNIT_SOURCES))
UNIT_RUNS := $(patsubst tests/unit/%.c,unit/%,$(UNIT_TESTS))
PYTEST = HBLOAD=$(abspath $(BINARY)) $(PYTHON) -m pytest -q -rs $(PYTEST_FLAGS)

.PHONY: unit cli slow servers check test $(UNIT_RUNS)

$(OUT)/libsupport.a: $(call objects,$(UNIT_SUPPORT))
	@rm -f $@
	@$(AR) rcsT $@ $^

$(OUT)/tests/unit/%.test: $(OUT)/tests/unit/%.o $(OUT)/libsupport.a $(OUT)/libhbload.a
	@$(LINK) $^ $(LIBS) $(shell pkg-config --libs check) -o $@

# `make unit/base/test_buffer` runs one program.
$(UNIT_RUNS): unit/%: $(OUT)/tests/unit/%.test
	@$<

unit: $(UNIT_RUNS)

cli: $(BINARY)
	$(PYTEST) tests/cli

slow: $(BINARY)
	$(PYTEST) tests/slow

servers: $(BINARY)
	$(PYTEST) tests/servers

check: unit cli

test:
	$(MAKE) check
	$(MAKE) FLAVOR=asan unit
	$(MAKE) FLAVOR=tsan unit
	$(MAKE) slow servers
