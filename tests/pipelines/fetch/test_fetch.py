import fcntl
import itertools
import json
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from tenacity import Retrying

from boxscribe import InfrastructureError, InputError, fetch
from boxscribe.pipelines.dumps.files import find_dumps
from boxscribe.pipelines.fetch import mirror
from boxscribe.storage.location import Location
from tests.pipelines.fetch.server import Fault, part
from tests.schemas.kills import killed_after

ONE, TWO = part(1), part(2)
CHUNK = 1 << 16
OUTAGE = [Fault(503)] * 7


def contents(files):
    return [Location.of(file).read_bytes() for file in files]


def parts_requested(server):
    return sorted(path for path, _ in server.requests if path.endswith(".bz2"))


@pytest.fixture(params=["local", "memory"])
def out(request, tmp_path):
    folder = Location.of(tmp_path / "dump" if request.param == "local" else f"memory://{tmp_path.name}/dump")
    yield folder.url
    folder.remove()


@pytest.mark.parametrize(
    ("classic", "export", "date", "wanted"),
    [
        ("20261020", "2026-10-01", None, "classic"),
        ("20261020", "2026-11-01", None, "export"),
        ("20261101", "2026-11-01", None, "classic"),
        ("20261020", "2026-11-01", "2026-10-20", "classic"),
        ("20261020", "2026-10-01", "20261001", "export"),
    ],
)
def test_takes_the_newest_complete_dump_or_the_date_given(server, tmp_path, classic, export, date, wanted):
    server.add_classic(classic, [b"classic"])
    server.add_export(export, [b"export"])
    server.add_classic("20261120", [b"unfinished"], status="in-progress")
    server.add_export("2026-12-01", [b"unfinished"], complete=False)
    assert contents(fetch("enwiki", tmp_path, date=date)) == [wanted.encode()]


def test_parts_come_in_order_over_three_connections(server, tmp_path):
    parts = [b"part %d" % number for number in range(12)]
    server.add_classic("20261101", parts)
    waiting_for = []
    three = threading.Barrier(3, action=lambda: waiting_for.append(len(parts_requested(server))), timeout=20)
    server.before_part = three.wait
    assert contents(fetch("enwiki", tmp_path)) == parts
    assert waiting_for == [3, 6, 9, 12]


def test_a_complete_dump_is_left_alone_and_a_damaged_part_is_fetched_again(server, out):
    _, second = server.add_export("2026-11-01", [ONE, TWO])
    files = fetch("enwiki", out)
    assert [dump.location.url for dump in find_dumps([out])] == files

    server.requests.clear()
    assert fetch("enwiki", out, date="2026-11-01") == files
    assert not server.requests
    server.add_classic("20261101", [ONE])
    assert fetch("enwiki", out, overwrite=True) == files
    assert not parts_requested(server)

    Location.of(files[1]).write_bytes(TWO[:100])
    assert contents(fetch("enwiki", out)) == [ONE, TWO]
    assert parts_requested(server) == [second]


@pytest.mark.parametrize("serves_ranges", [True, False])
def test_a_broken_connection_is_resumed(server, out, serves_ranges):
    [path] = server.add_classic("20261101", [ONE])
    server.serves_ranges = serves_ranges
    server.faults[path] = [Fault(cut_after=CHUNK + 9)]
    assert contents(fetch("enwiki", out)) == [ONE]
    assert server.ranges(path) == [None, f"bytes={CHUNK}-"]


@pytest.mark.parametrize("serves_ranges", [True, False])
@pytest.mark.parametrize("held", [1000, len(ONE)])
def test_a_partial_file_is_resumed(server, tmp_path, serves_ranges, held):
    [path] = server.add_classic("20261101", [ONE])
    server.serves_ranges = serves_ranges
    (tmp_path / f".{Path(path).name}.partial").write_bytes(ONE[:held])
    assert contents(fetch("enwiki", tmp_path)) == [ONE]
    assert server.ranges(path) == [f"bytes={held}-"]


def test_what_a_failed_run_received_is_kept_and_checked(server, tmp_path):
    [path] = server.add_classic("20261101", [ONE])
    server.faults[path] = [Fault(cut_after=CHUNK + 9), *OUTAGE]
    with pytest.raises(InfrastructureError, match="answered 503"):
        fetch("enwiki", tmp_path)
    [partial] = tmp_path.glob(".*.partial")
    assert partial.read_bytes() == ONE[:CHUNK]

    partial.write_bytes(b"rotten")
    assert contents(fetch("enwiki", tmp_path)) == [ONE]
    assert server.ranges(path)[-2:] == ["bytes=6-", None]
    assert not list(tmp_path.glob(".*"))


def test_an_unfinished_download_does_not_pass_for_a_dump(server, out, monkeypatch):
    monkeypatch.setattr("boxscribe.pipelines.fetch.download.CONNECTIONS", 1)
    first, second = server.add_export("2026-11-01", [ONE, TWO])
    server.files[second] = ONE
    with pytest.raises(InfrastructureError, match="sha256 checksum"):
        fetch("enwiki", out)
    for source in (out, f"{out}/*.bz2"):
        with pytest.raises(InputError, match=r"p2p2\.xml\.bz2 is empty"):
            find_dumps([source])

    server.files[second] = TWO
    assert contents(fetch("enwiki", out)) == [ONE, TWO]
    assert parts_requested(server) == [first, second, second, second]


def test_two_dates_are_never_mixed(server, out):
    server.add_classic("20261020", [ONE, TWO])
    old = fetch("enwiki", out)
    server.add_export("2026-11-01", [TWO])
    with pytest.raises(InputError, match=r"--overwrite.*--date 2026-10-20"):
        fetch("enwiki", out)
    assert contents(old) == [ONE, TWO]
    fetch("enwiki", out, overwrite=True)
    assert Location.of(out).files() == ["dump.json", "enwiki-2026-11-01-p1p1.xml.bz2"]


def test_the_old_dump_stays_until_the_new_one_is_whole(server, out):
    server.add_classic("20261020", [ONE])
    old = fetch("enwiki", out)
    first, second = server.add_classic("20261101", [TWO, ONE])
    server.faults[second] = [Fault(404)]
    with pytest.raises(InfrastructureError):
        fetch("enwiki", out, overwrite=True)
    assert [dump.location.url for dump in find_dumps([out])] == old
    assert contents(old) == [ONE]
    assert contents(fetch("enwiki", out, overwrite=True)) == [TWO, ONE]
    assert Location.of(out).files() == ["dump.json", Path(first).name, Path(second).name]


def test_a_kill_at_any_step_of_a_replacement_leaves_one_whole_dump_or_none(server, tmp_path):
    server.add_classic("20261020", [ONE, TWO])
    server.add_classic("20261101", [part(3), part(4)])
    for changes in itertools.count():
        out = Location.of(tmp_path / str(changes))
        fetch("enwiki", out, date="2026-10-20")
        with killed_after(changes) as refused:
            fetch("enwiki", out, overwrite=True)
        with suppress(InputError):
            assert contents(dump.location for dump in find_dumps([out])) in ([ONE, TWO], [part(3), part(4)])
        assert contents(fetch("enwiki", out, overwrite=True)) == [part(3), part(4)]
        assert len(out.files()) == 3
        if not refused:
            break


def test_an_unfinished_dump_that_the_server_made_anew_starts_over(server, tmp_path):
    _, second = server.add_classic("20261101", [b"one", b"two"])
    del server.files[second]
    with pytest.raises(InfrastructureError, match="is listed, but"):
        fetch("enwiki", tmp_path)
    server.add_classic("20261101", [b"uno", b"dos"])
    assert contents(fetch("enwiki", tmp_path)) == [b"uno", b"dos"]


def test_a_second_fetch_keeps_off_a_part_that_is_being_written(server, tmp_path):
    [path] = server.add_classic("20261101", [ONE])
    with (tmp_path / f".{Path(path).name}.partial").open("wb") as partial:
        fcntl.flock(partial, fcntl.LOCK_EX)
        with pytest.raises(InfrastructureError, match="Another fetch"):
            fetch("enwiki", tmp_path)


def test_backs_off_for_as_long_as_it_is_told(server, tmp_path, waits):
    [path] = server.add_classic("20261101", [ONE])
    server.faults["/enwiki/"] = [Fault(429, {"Retry-After": "30"})]
    server.faults[path] = [Fault(503), Fault(503, {"Retry-After": "soon"}), Fault(503, {"Retry-After": "1"})]
    server.faults[path] += [Fault(cut_after=CHUNK + 9), Fault(429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})]
    assert contents(fetch("enwiki", tmp_path)) == [ONE]
    assert waits == [30, 1, 2, 4, 1, 3600]


def test_closing_the_mirror_ends_a_wait_and_sends_no_further_request(server, monkeypatch):
    [path] = server.add_classic("20261101", [ONE])
    server.faults[path] = [Fault(503, {"Retry-After": "3600"})]
    monkeypatch.setattr(mirror, "Retrying", Retrying)  # It really waits.
    client = mirror.Mirror(None)
    server.before_part = client.close
    with pytest.raises(InfrastructureError, match="the download was stopped"):
        list(client.stream(path.lstrip("/")))
    assert server.ranges(path) == [None]


def test_every_request_says_who_we_are(server, tmp_path, monkeypatch):
    monkeypatch.setenv("BOXSCRIBE_CONTACT", "Łucja <data@example.org>")
    server.add_classic("20261101", [ONE])
    fetch("enwiki", tmp_path)
    [agent] = {headers["User-Agent"] for _, headers in server.requests}
    assert agent.startswith("boxscribe/")
    assert "ucja <data@example.org>)" in agent


@pytest.mark.parametrize("name", ["../a.xml.bz2", "/a.xml.bz2", "b/../../a.xml.bz2", ".a.xml.bz2", "*?.xml.bz2"])
@pytest.mark.parametrize("layout", ["classic", "export"])
def test_a_file_name_cannot_leave_the_folder(server, tmp_path, name, layout):
    if layout == "classic":
        jobs = {"articlesdump": {"status": "done", "files": {name: {"sha1": "0" * 40}}}}
        server.files["/enwiki/20261101/dumpstatus.json"] = json.dumps({"jobs": jobs}).encode()
    else:
        folder = "/other/mediawiki_content_current/enwiki/2026-11-01/xml/bzip2"
        server.files[f"{folder}/SHA256SUMS"] = f"{'0' * 64}  {name}\n".encode()
    with pytest.raises(InfrastructureError, match="outside its folder"):
        fetch("enwiki", tmp_path / "dump")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("wiki", "options", "message"),
    [
        ("xxwiki", {}, "lists no dumps of 'xxwiki'"),
        ("../enwiki", {}, "not a wiki's name"),
        ("enwiki", {"date": "2026-10-01"}, "It lists 2026-11-20, 2026-11-01"),
        ("enwiki", {"date": "2026-11-20"}, "no complete dump"),
        ("enwiki", {"date": "November"}, "not a date"),
        ("enwiki", {"mirror": "127.0.0.1"}, "not a mirror"),
        ("enwiki", {"mirror": "http://"}, "not a mirror"),
    ],
)
def test_bad_input_is_refused(server, tmp_path, wiki, options, message):
    server.add_classic("20261101", [ONE])
    server.add_classic("20261120", [ONE], status="waiting")
    with pytest.raises(InputError, match=message):
        fetch(wiki, tmp_path, **options)


def test_a_folder_with_other_files_is_refused(server, tmp_path):
    server.add_classic("20261101", [ONE])
    (tmp_path / "enwiki-20250101-pages-articles.xml.bz2").write_bytes(TWO)
    with pytest.raises(InputError, match="didn't write"):
        fetch("enwiki", tmp_path, overwrite=True)


def test_a_server_that_is_down_is_given_up_on_and_its_password_is_not_shown(server, tmp_path, waits, caplog):
    server.shutdown()
    server.socket.close()
    with pytest.raises(InfrastructureError, match="Connection refused") as failure:
        fetch("enwiki", tmp_path, mirror=server.url.replace("//", "//ada:secret@"))
    assert waits == [1, 2, 4, 8, 16, 32]
    assert "secret" not in str(failure.value) + caplog.text
