"""The manual's table designs: its commands, and the work that their queries take."""

import re

from support.hbload import ROOT
from support.transcripts import transcript

PAGE = ROOT / "docs" / "table-design.md"


def test_each_command_prints_what_the_page_shows_without_a_full_scan(hbload):
    (hbload.folder / "mappings").symlink_to(ROOT / "mappings")
    for words, output in transcript(PAGE):
        result = hbload.run(*words, *(["--explain"] if "--where" in words else []))
        assert result.stdout == output, words
        assert "full scan" not in result.stderr and "warning" not in result.stderr, words


def test_the_page_loads_every_mapping():
    loaded = {words[1] for words, _ in transcript(PAGE) if words[0] == "load"}
    shipped = {f"mappings/{path.name}" for path in (ROOT / "mappings").glob("*.yaml")}
    assert loaded == shipped


def test_a_user_of_the_chat_design_reads_one_range_and_gets_each_message_once(hbload):
    hbload.load(ROOT / "mappings" / "chat.yaml")
    messages = hbload.rows("chat:messages")

    def check(name, where, wanted):
        found = hbload.rows(name, "--where", where)
        assert sorted(map(str, found)) == sorted(str(row) for row in messages if wanted(row))
        assert [row["time"] for row in found] == sorted(
            (row["time"] for row in found), reverse=True
        )
        plan = hbload.run("scan", "store", name, "--where", where, "--explain").stderr
        assert re.search(r"^key ranges: 1$", plan, re.M)

    check(
        "chat:inbox", "user1 = 13002 or user2 = 13002", lambda r: 13002 in (r["user1"], r["user2"])
    )
    check("chat:inbox", "user2 = 13003", lambda r: r["user2"] == 13003)
    check(
        "chat:inbox",
        "user1 = 13001 and user2 = 13002",
        lambda r: r["user1"] + 1 == r["user2"] == 13002,
    )
    check("sent", "user1 = 13001", lambda r: r["user1"] == 13001)
    check("received", "user2 = 13001", lambda r: r["user2"] == 13001)
    assert len(hbload.rows("chat:inbox")) == 2 * len(messages)
    assert len(hbload.cells("sent")) == len(hbload.cells("chat:messages"))
