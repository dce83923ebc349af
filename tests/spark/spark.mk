# `make spark` runs the tests of hbload_spark.py alone; `make servers` includes them. They, the
# benchmark and the type check use PySpark from PyPI.
.PHONY: spark

spark: $(BINARY)
	$(PYTEST) tests/servers/test_spark.py

spark hbase bench lint: $(VENV)/spark.installed
