import hashlib
import json
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest

from boxscribe.errors import InputError
from boxscribe.schemas.rows import rows_to_arrow
from boxscribe.training.data import loader, row_ranges
from boxscribe.training.data.loader import TrainingStream, Worker, validation_batches
from boxscribe.training.data.row_ranges import RowRange
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.data.vocabulary import Vocabulary, VocabularyConfig
from tests.training.people import people, write_dataset
from tests.training.specimens import recipe, word_codec

ROWS = people(401)
TABLE = rows_to_arrow(ROWS)
CODEC = word_codec(Vocabulary.count(ROWS, VocabularyConfig()))
UNEVEN = [1, 0, 39, *[5] * 9, 16]


class Shards(list):
    """The first rows, in shards of these sizes, which note what is read of them."""

    def __init__(self, sizes):
        self.read = []
        for number, size in enumerate(sizes):
            self.append(RowRange(number, self.reader(sum(sizes[:number])), range(size)))

    def reader(self, first):
        def read(rows):
            self.read += [first + row for row in rows]
            return TABLE.slice(first + rows.start, len(rows)).to_batches(7)

        return read


@pytest.fixture
def _small_buffers(monkeypatch):
    monkeypatch.setattr(loader, "_WINDOW_ROWS", 30)
    monkeypatch.setattr(loader, "CACHED_ROWS", 20)
    monkeypatch.setattr(loader, "_FEWEST_WINDOW_STEPS", 1)
    monkeypatch.setattr(row_ranges, "_GROUP_ROWS", 7)


def names(share):
    found = [tuple(name) for batch in (*share.earlier, share.batch) for name in batch.word_BW[:, :2].tolist()]
    return sorted(found) * share.weight


def epoch(shards, batch_size=10, number=0, worker=None, seed=0, **options):
    rows = TrainingStream(shards, CODEC, batch_size, seed)
    return list(map(names, rows.epoch(number, worker or Worker(), **options)))


@pytest.mark.usefixtures("_small_buffers")
@pytest.mark.parametrize(
    ("sizes", "batch_size"),
    [([9, 0, 12], 10), ([30], 10), ([31], 10), (UNEVEN, 10), ([120], 10), ([98], 11), ([70], 1), ([70], 64)],
    ids=["held", "a full window", "one row more", "uneven", "no short batch", "odd", "single rows", "large batches"],
)
class TestAnyShape:
    def test_each_epoch_has_each_row_once(self, sizes, batch_size):
        expected = Counter(tuple(row.word_W[:2]) for row in CODEC.encode(ROWS[: sum(sizes)]))
        rows = TrainingStream(Shards(sizes), CODEC, batch_size, seed=0)
        whole, left = divmod(sum(sizes), batch_size)
        for number in range(2):
            batches = list(map(names, rows.epoch(number, Worker())))
            assert Counter(name for batch in batches for name in batch) == expected
            assert sorted(map(len, batches)) == [left] * bool(left) + [batch_size] * whole

    def test_the_order_depends_on_seed_and_epoch_only(self, sizes, batch_size):
        shards = Shards(sizes)
        first = epoch(shards, batch_size)
        assert epoch(shards, batch_size, number=1) != first != epoch(shards, batch_size, seed=1)
        assert epoch(shards, batch_size, passes=3) == first
        for skip in (0, 1, 3, len(first) - 1):
            assert epoch(shards, batch_size, skip=skip) == first[skip:]

    @pytest.mark.parametrize("workers", [2, 3, 16])
    def test_workers_share_out_the_same_batches(self, sizes, batch_size, workers):
        shares = [epoch(Shards(sizes), batch_size, worker=Worker(rank, workers)) for rank in range(workers)]
        steps = list(zip(*shares, strict=True))
        assert [sorted(name for share in step for name in share) for step in steps] == epoch(Shards(sizes), batch_size)
        assert max(len(share) for step in steps for share in step) <= -(-batch_size // workers)

    @pytest.mark.parametrize("workers", [1, 3, 16])
    def test_validation_counts_each_row_once(self, sizes, batch_size, workers):
        shares = (validation_batches(Shards(sizes), batch_size, Worker(rank, workers)) for rank in range(workers))
        assert sorted(row.page_id for share in shares for rows in share for row in rows) == list(range(sum(sizes)))


@pytest.mark.usefixtures("_small_buffers")
class TestWhatIsRead:
    @pytest.mark.parametrize("sizes", [[400], [1, 0, 300, 99]])
    @pytest.mark.parametrize(("workers", "most"), [(2, 1 / 2), (3, 1 / 2), (4, 1 / 4), (16, 1 / 8)])
    def test_a_worker_reads_only_its_lanes(self, sizes, workers, most):
        for rank in range(workers):
            shards = Shards(sizes)
            epoch(shards, 16, worker=Worker(rank, workers))
            assert len(shards.read) <= most * 400

    def test_a_worker_reads_only_its_rows_of_validation(self):
        shards = Shards([150, 250])
        list(validation_batches(shards, 10, Worker(1, 4)))
        assert shards.read == list(range(100, 200))

    def test_reading_never_runs_far_ahead(self):
        shards = Shards([400])
        for step, _ in enumerate(TrainingStream(shards, CODEC, 10, seed=0).epoch(0, Worker())):
            assert len(shards.read) - 10 * step <= 30 + 8 * 7

    def test_resuming_starts_at_the_steps_window(self):
        shards = Shards([400])
        assert len(epoch(shards, skip=37)) == 3
        assert len(shards.read) == 400 - 36 * 10


def test_lanes_take_rows_of_like_length(monkeypatch):
    """A sentence has one job or two, so a batch that mixes classes at random would hardly ever have only one kind."""
    monkeypatch.setattr(loader, "_WINDOW_ROWS", 200)
    monkeypatch.setattr(loader, "_FEWEST_WINDOW_STEPS", 1)
    shares = TrainingStream(Shards([400]), CODEC, 10, seed=0).epoch(0, Worker())
    assert np.mean([len(set((share.batch.sentence_BT > 0).sum(1).tolist())) == 1 for share in shares]) > 0.7


def test_passes_are_even_and_none_is_empty():
    shares = TrainingStream(Shards([12]), CODEC, 10, seed=0).epoch(0, Worker(), passes=4)
    sizes = [[len(batch.lang_B) for batch in (*share.earlier, share.batch)] for share in shares]
    assert sorted(sizes) == [[1, 1], [3, 3, 2, 2]]


def test_the_batches_of_one_window_never_change():
    """The figures in docs/results.md come from them."""
    batches = epoch(Shards(UNEVEN), worker=Worker(1, 2), number=3, seed=5)
    assert hashlib.sha256(json.dumps(batches).encode()).hexdigest()[:16] == "6ef74960d1a4cd27"


class TestParquet:
    @pytest.fixture
    def dataset(self, tmp_path, monkeypatch):
        write = pq.write_table
        monkeypatch.setattr(pq, "write_table", lambda table, file: write(table, file, row_group_size=10))
        return write_dataset(tmp_path, train=[45])

    @pytest.mark.parametrize("kept", [45, 20])
    @pytest.mark.parametrize("rows", [range(0), range(1), range(10, 20), range(9, 11), range(13, 19), range(20)])
    def test_any_span_can_be_read(self, dataset, kept, rows):
        chosen = RowFilter(max_rows={"train": kept}).apply(dataset)
        expected = [row.page_id for row in chosen.rows("train")][rows.start : rows.stop]
        [shard] = recipe(chosen, "gsc").shards("train")
        assert [page for piece in shard.read(rows) for page in piece["page_id"].to_pylist()] == expected

    def test_other_row_groups_are_not_decoded(self, dataset):
        [shard] = dataset.shards("train")
        file = dataset.location / shard.path
        start = pq.read_metadata(file.path).row_group(1).column(0).dictionary_page_offset
        dataset.verify()
        file.write_bytes(bytes(start) + file.read_bytes()[start:])
        assert sum(map(len, dataset.span(shard, range(10, 45), size=4))) == 35
        with pytest.raises(InputError, match="can't be read"):
            list(dataset.span(shard, range(9, 45)))

    def test_other_row_groups_are_not_downloaded(self, s3, monkeypatch):
        dataset, fetched = write_dataset(s3, train=[1]), []
        file = dataset.location / dataset.shards("train")[0].path
        bulky = TABLE[:8].append_column("noise", [[np.random.default_rng(n).bytes(200_000) for n in range(8)]])
        with file.create() as content:
            pq.write_table(bulky, content, row_group_size=1)
        shard = dataset.shards("train")[0].model_copy(update={"rows": 8, "size": file.size(), "sha256": file.sha256()})
        assert dataset.is_intact(shard)
        kind = pytest.importorskip("s3fs").S3File
        fetch = kind._fetch_range
        monkeypatch.setattr(kind, "_fetch_range", lambda *call: fetched.append(call[2] - call[1]) or fetch(*call))
        [row] = dataset.span(shard, range(2, 3))
        assert row["page_id"].to_pylist() == [2]
        assert 200_000 < sum(fetched) < 400_000

    def test_a_shard_must_have_the_rows_of_its_manifest(self, dataset):
        [shard] = dataset.shards("train")
        with pytest.raises(InputError, match="doesn't match its manifest"):
            list(dataset.span(shard.model_copy(update={"rows": 44}), range(44)))


@pytest.mark.usefixtures("_small_buffers")
def test_other_processes_give_the_same_batches():
    shards = Shards(UNEVEN)
    assert epoch(shards, skip=2, passes=2, processes=2) == epoch(shards, skip=2, passes=2)
