"""The manual's mapping in place of a Sqoop import gives the cells that Sqoop's source implies."""

import re

from support.hbload import ROOT


def test_the_manuals_mapping(hbload, postgres):
    database = postgres.database("""
        create table orders (
            region text, id int, customer text, total numeric(8, 2), placed_at timestamptz);
        insert into orders values
            ('north', -7, 'Ann', 12.5, '2024-03-05 07:00:00Z'),
            ('north', 8, null, null, '2024-07-05 06:00:00.25Z'),
            ('south', 9, null, null, null)
    """)
    (mapping,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/hbase.md").read_text(), re.DOTALL)
    hbload.load(hbload.write("m.yaml", mapping), "--from", database.uri)
    assert [(row, column, value) for row, column, _, _, value in hbload.cells("orders")] == [
        ("north_-7", "d:customer", "Ann"),
        ("north_-7", "d:placed_at", "2024-03-05 08:00:00.0"),
        ("north_-7", "d:total", "12.50"),
        ("north_8", "d:placed_at", "2024-07-05 08:00:00.25"),
    ]
