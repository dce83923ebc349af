# `make test-mysql` repeats the MySQL tests against Oracle's MySQL in place of MariaDB. It installs
# conda-forge's build with micromamba, unless ORACLE_MYSQL already holds bin/mysqld. The folder
# is outside the tree because, under root, the server runs as nobody and must be able to reach it.
ORACLE_MYSQL ?= /var/tmp/hbload-mysql-$(shell id -u)

.PHONY: test-mysql

$(ORACLE_MYSQL)/bin/mysqld:
	micromamba create -y -q -p $(ORACLE_MYSQL) -c conda-forge mysql-server mysql-client

test-mysql: $(BINARY) $(ORACLE_MYSQL)/bin/mysqld
	HBLOAD_TEST_MYSQL=$(ORACLE_MYSQL) $(PYTEST) tests/servers -k 'mysql and not spark'
