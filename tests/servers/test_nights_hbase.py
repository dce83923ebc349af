"""Real HBase, fed each night's files, against the same model as the store."""

from support.loads import COLUMNS, PLAIN, load_rows, write_mapping
from support.nights import VERSIONS, Nights


def test_hbase_equals_the_model_after_each_of_20_nights(hbase, hbload):
    nights = Nights(hbload, seed=2, prefix=hbase.unique_name() + "_")
    tables = {
        name: hbase.create(
            {family: {"VERSIONS": design.versions} for family in design.mapping["families"]},
            splits=design.mapping.get("splits", ()),
            name=name,
        )
        for name, design in nights.designs.items()
    }

    def assert_hbase_equals_model():
        for name, table in tables.items():
            assert table.scan(versions=VERSIONS + 1) == nights.cells(name), name

    for night in range(1, 26):
        nights.load()
        nights.sometimes_compact(0.3)
        # Five more nights wait for the next, so that compaction has unpublished loads to fold.
        if night % 5 == 2:
            continue
        staged = hbload.folder / f"staged-{night}"
        hbload.run("publish", "store", "--to", staged)
        for folder in sorted(staged.glob("*/*/*")):
            tables[folder.parent.name].bulk_load(folder)
        assert_hbase_equals_model()
        nights.assert_store_equals_model()
        if night in (13, 25):
            for table in tables.values():
                table.major_compact()
            assert_hbase_equals_model()


def test_markers_that_hbase_has_confirmed_go_unless_they_carry_event_time(hbase, hbload):
    plain, timed = hbase.create(["d"]), hbase.create(["d"])
    deletes = {**PLAIN, "delete_when": "b = 0", "mode": "upsert"}
    tables = {plain.name: deletes, timed.name: {**deletes, "timestamp": "at"}}
    write_mapping(hbload, {**COLUMNS, "at": "int64"}, tables)

    def markers_after_compaction():
        report = hbload.report("compact", "store")["tables"]
        return report[plain.name]["delete_markers"], report[timed.name]["delete_markers"]

    load_rows(hbload, ["gone,x,1,100", "kept,x,1,100"], header="k,a,b,at")
    load_rows(hbload, ["gone,x,0,300"], header="k,a,b,at")
    assert markers_after_compaction() == (2, 2)
    hbload.run("publish", "store", "--hbase", "--hbase-command", hbase.launcher)
    assert markers_after_compaction() == (0, 2)
    for table in plain, timed:
        assert table.scan() == hbload.cells(table.name)
        assert {cell[0] for cell in table.scan()} == {"kept"}
