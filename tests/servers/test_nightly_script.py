"""The manual's script for cron, all the way into HBase."""

from support.hbase import needs
from support.manual import ON_PATH, run_night


def test_the_script_fills_hbase_and_mails_nothing(hbase, hbload):
    needs("rest")
    # Made here, which spares --create a start of the shell.
    table = hbase.create({"d": {"COMPRESSION": "GZ"}}, name="orders")
    env = {"GATEWAY": hbase.rest, "PATH": f"{hbase.launcher.parent}:{ON_PATH['PATH']}"}
    assert run_night(hbload.folder, "2024-03-10", ["1,ada,9.99", "2,lin,5"], **env) == (0, "")
    assert len(table.scan()) == 4 and table.scan() == hbload.cells("orders")
    table.drop()
