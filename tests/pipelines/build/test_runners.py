"""The ready configs, as far as they can be tried without their services, and the options that are refused."""

import socket
from pathlib import Path

import pytest
from apache_beam.options.pipeline_options import PipelineOptions, PortableOptions, WorkerOptions
from apache_beam.portability import python_urns
from apache_beam.runners import create_runner
from apache_beam.transforms.environments import DockerEnvironment, Environment

from boxscribe import build
from boxscribe.errors import InputError
from boxscribe.pipelines.build.runners.options import DASK_RUNNER, LOCAL_RUNNER, check_options
from boxscribe.workflow.config import Config
from tests.pipelines.dumps.writing import biography

CONFIGS = Path(__file__).parents[3] / "infra/runners"


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: pytest.fail(f"looked up {address}"))
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: pytest.fail(f"connected to {address}"))


def beam_options(name):
    (dataset,) = Config.read(CONFIGS / f"{name}.toml").datasets.values()
    # Otherwise Beam asks Google about the bucket while it validates Dataflow's options.
    return [*dataset.build.beam_options, "--dry_run=true"]


def test_the_dask_config_chooses_dask():
    pytest.importorskip("distributed", reason="the dask extra isn't installed")
    assert check_options(beam_options("dask")) == DASK_RUNNER


@pytest.mark.parametrize(
    ("name", "environment"), [("dataflow", b"REGISTRY/boxscribe:beam"), ("flink", b"localhost:50000")]
)
def test_a_config_gives_a_portable_job_that_holds_all_it_needs(write_dump, out, monkeypatch, name, environment):
    """The service is stood in for by the local runner, which gets nothing but the job's proto."""
    submitted = []

    def submit(runner, pipeline, options):
        if image := options.view_as(WorkerOptions).sdk_container_image:
            workers = DockerEnvironment.from_container_image(image)
        else:
            workers = Environment.from_options(options.view_as(PortableOptions))
        job = pipeline.to_runner_api(default_environment=workers)
        submitted.append((type(runner).__name__, [one.payload for one in job.components.environments.values()]))
        for one in job.components.environments.values():
            one.urn, one.payload = python_urns.EMBEDDED_PYTHON, b""
        return create_runner(LOCAL_RUNNER).run_via_runner_api(job, PipelineOptions([]))

    flags = beam_options(name)
    monkeypatch.setattr(type(create_runner(check_options(flags))), "run_pipeline", submit)
    dataset = build([write_dump([biography(1), biography(2)])], out, beam_options=flags)

    ((runner, (payload,)),) = submitted
    assert (runner, dataset.manifest.counts.total_rows) == (f"{name.title()}Runner", 2)
    assert environment in payload


def test_options_that_the_runner_refuses_are_bad_input(write_dump, out):
    flags = [flag for flag in beam_options("dataflow") if not flag.startswith("--project")]
    with pytest.raises(InputError, match="Missing required option: project"):
        build([write_dump([biography(1)])], out, beam_options=flags)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--s3_secret_access_key=hunter2"], "Put the endpoint and the credentials in the environment"),
        (["--s3_secret_access_key", "hunter2"], "Put the endpoint and the credentials in the environment"),
        (["--s3_secrt=hunter2"], "Unknown Beam option --s3_secrt"),
        (["--runner=dask"], "needs --dask_client_address|isn't available"),
    ],
)
def test_a_refusal_gives_a_remedy_and_no_secret(flags, message):
    with pytest.raises(InputError, match=message) as refusal:
        check_options(flags)
    assert "hunter2" not in str(refusal.value)
