# Each tests/unit/**/test_NAME.c is a Check program of its own; the other files there support them.
UNIT_SOURCES := $(call sources,tests/unit)
UNIT_TESTS := $(foreach file,$(UNIT_SOURCES),$(if $(filter test_%,$(notdir $(file))),$(file)))
UNIT_SUPPORT := $(filter-out $(UNIT_TESTS),$(UNIT_SOURCES))
UNIT_RUNS := $(patsubst tests/unit/%.c,unit/%,$(UNIT_TESTS))
THREADED_RUNS := $(addprefix unit/,extract/test_csv_scan extract/sql/test_mysqldump \
                   load/test_sort load/test_query load/test_compact load/test_publish)
PYTEST = HBLOAD=$(abspath $(BINARY)) $(PYTHON) -m pytest -q -rs $(PYTEST_FLAGS)

.PHONY: unit cli slow servers check asan tsan threaded-cli test-tools test $(UNIT_RUNS)

$(OUT)/libsupport.a: $(call objects,$(UNIT_SUPPORT))
	@rm -f $@
	@$(AR) rcsT $@ $^

$(OUT)/tests/unit/%.test: $(OUT)/tests/unit/%.o $(OUT)/libsupport.a $(OUT)/libhbload.a
	@$(LINK) $^ $(LIBS) $(shell pkg-config --libs check) -o $@

# `make unit/base/test_bytes` runs one program.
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

asan:
	$(MAKE) FLAVOR=asan unit

# The commands that work on several threads are run under it too.
tsan:
	$(MAKE) FLAVOR=tsan $(THREADED_RUNS) threaded-cli

threaded-cli: $(BINARY)
	$(PYTEST) tests/cli/test_threads.py \
	    tests/servers/test_live.py::test_money_balances_while_a_writer_moves_it

# The servers take longest. Once test-tools is made, they start first and the rest runs beside them.
test-tools: hbase-jars $(VENV)/spark.installed $(BINARY) $(dir $(BINARY))read_splits
test: servers slow check asan tsan
