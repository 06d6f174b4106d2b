import os
import re
import uuid
from functools import partial

import pytest
import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from boxscribe.errors import InfrastructureError, InputError
from boxscribe.options import Resources
from boxscribe.schemas.run_files import VOCABULARY
from boxscribe.storage.location import Location
from boxscribe.training.data.loader import Worker
from boxscribe.training.engine.loop import Loop
from boxscribe.training.models import MODELS
from boxscribe.training.optim.step import backpropagate
from tests.training.people import write_dataset
from tests.training.specimens import CPU, recipe


def gradients(recipes, passes=1):
    """Each step's gradient at the first weights, as this worker has it."""
    worker = Worker(dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else Worker()
    found = []
    for one in recipes:
        loop = Loop(one, worker, CPU)
        model = DistributedDataParallel(loop.model) if dist.is_initialized() else loop.model
        for share in loop.stream.epoch(0, worker, passes=passes):
            sums = backpropagate(model, share, CPU)
            trained = (weight.grad for weight in model.parameters() if weight.requires_grad)
            found.append([tensor.numpy() for tensor in (sums, *trained)])  # Ray refuses to return tensors
            model.zero_grad()
    return found


def plain_and_accumulated(recipes):
    return gradients(recipes), gradients(recipes, passes=3)


@pytest.fixture(scope="module")
def recipes(tmp_path_factory):
    """Batches of 5, 5 and 1: two workers get unequal local batches and passes, and in one step one gets no row.

    The last recipe has one batch, large enough for each of two workers to defer its gradients.
    """
    large = recipe(write_dataset(tmp_path_factory.mktemp("data"), train=[32]), "bifocal", batch_size=32)
    dataset = write_dataset(tmp_path_factory.mktemp("data"), train=[11])
    return [*(recipe(dataset, model, batch_size=5) for model in MODELS), large]


def test_accumulation_gives_the_gradient_of_one_pass(recipes):
    torch.testing.assert_close(*plain_and_accumulated(recipes))


def test_two_workers_give_the_gradient_of_one(cluster, recipes, tmp_path):
    from boxscribe.training.ray_train.trainer import run_workers

    result = run_workers(partial(plain_and_accumulated, recipes), Location.of(tmp_path), workers=2, bundle={"CPU": 0.5})
    expected = gradients(recipes)
    assert len(expected) == 3 * len(MODELS) + 1
    torch.testing.assert_close(result.return_value, (expected, expected))


def test_a_worker_that_dies_is_named_and_not_the_one_that_notices(cluster, tmp_path):
    from boxscribe.training.ray_train.trainer import run_workers

    def work():
        dist.barrier()
        if dist.get_rank() == 1:
            os._exit(1)
        dist.all_reduce(torch.ones(1))

    with pytest.raises(InfrastructureError, match=r"rank 1 on \S+ was lost: .*\n.*resumes") as raised:
        run_workers(work, Location.of(tmp_path), workers=2, bundle={"CPU": 0.5})
    [report] = (tmp_path / "errors").iterdir()
    assert str(report) in str(raised.value)
    assert report.read_text().startswith("== rank 1")


def test_a_workers_traceback_is_kept_without_its_credentials(cluster, tmp_path):
    from boxscribe.training.ray_train.trainer import run_workers

    def work():
        os.environ["STORE_SECRET"] = uuid.uuid4().hex + "-of-the-worker"
        raise KeyError(f"signed with {os.environ['STORE_SECRET']}")

    with pytest.raises(InfrastructureError, match=r"rank 0 on \S+ raised KeyError: 'signed with \[hidden\]'"):
        run_workers(work, Location.of(tmp_path), workers=1, bundle={"CPU": 1})
    [report] = (tmp_path / "errors").iterdir()
    assert re.search(r'test_trainer.py", line \d+, in work', report.read_text())
    assert "-of-the-worker" not in report.read_text()


@pytest.mark.parametrize(("checkpoints", "attempts"), [(0, 3), (5, 7)])
def test_only_failures_in_a_row_without_a_checkpoint_end_a_training_run(
    cluster, recipes, tmp_path, monkeypatch, checkpoints, attempts
):
    from boxscribe.training.ray_train import trainer

    made = []

    def fail(work, out, *_):
        made.append(work)
        if len(made) <= checkpoints:
            (out / f"checkpoints/step-{len(made)}/checkpoint.safetensors").write_bytes(b"")
        raise trainer.WorkersFailedError("no luck")

    monkeypatch.setattr(trainer, "run_workers", fail)
    with pytest.raises(InfrastructureError, match="Training failed: no luck"):
        trainer.fit(recipes[0], Location.of(tmp_path), Resources())
    assert len(made) == attempts


def test_a_run_resumes_although_a_kill_emptied_rays_list_of_checkpoints(cluster, tmp_path):
    from boxscribe.training.ray_train import trainer

    spec, out = recipe(write_dataset(tmp_path / "data"), "gsc", epochs=4), Location.of(tmp_path / "run")
    (out / VOCABULARY).write_bytes(b"")
    killed = Loop(spec, Worker(), CPU)
    next(killed.run())
    (out / "checkpoints/step-4/checkpoint.safetensors").write_bytes(killed.checkpoint().to_bytes())
    (out / "checkpoints/checkpoint_manager_snapshot.json").write_bytes(b"")

    last = trainer.fit(spec, out, Resources())
    assert last.state.step == 16
    assert last.state.history.epochs[0] == killed.state.history.epochs[0]  # A repeated epoch would differ in its time.
    assert {path.name for path in (tmp_path / "run/checkpoints").glob("step-*")} == {"step-12", "step-16"}


def test_a_folder_that_only_the_driver_has_is_explained(recipes, tmp_path):
    from boxscribe.training.ray_train import trainer

    with pytest.raises(InputError, match=r"can't find .*elsewhere\. Keep it in object storage"):
        trainer._train_worker(recipes[0], Location.of(tmp_path / "elsewhere"), 1, None)
