"""A load from live MariaDB, beside mariadb-dump writing the same table to /dev/null."""

from bench.harness import Bench, Side
from bench.live import race_server
from support.databases import Mysql

TABLE = """
    create table track (car_id int, create_at datetime(3), org_id smallint, type tinyint,
                        x double, y double, primary key (car_id, create_at));
"""


def run(bench: Bench) -> None:
    rows = bench.rows(10_000_000)
    with Mysql.running("--skip-ssl", "--innodb-buffer-pool-size=1G") as server:
        db = server.database(
            f"{TABLE} set unique_checks = 0, foreign_key_checks = 0;"
            f"load data local infile '{bench.vehicles(rows)}' into table track "
            "fields terminated by ',' ignore 1 lines; analyze table track"
        )
        dump = [*server.command("mysqldump"), "--quick", "--result-file=/dev/null", db.name]
        ratio = race_server(bench, db, rows, Side("mariadb-dump to /dev/null", dump))
    bench.target("MariaDB: our time over mariadb-dump's", ratio, high=1.25)
