# From the checkout's root:
#   docker build -f infra/Dockerfile --target cpu -t boxscribe:cpu .
# `cuda` is for GPU workers, and `beam` for the workers of Dataflow and Flink.

FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/opt/constraints.txt
# With its usage reports off, `ray start` still reports that, unless it has no address to report to.
ENV RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=""
COPY constraints.txt /opt/constraints.txt
# KubeRay's probes call wget. Debian keeps only a package's newest version, so it isn't pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 boxscribe \
    && python -m venv /opt/venv
WORKDIR /home/boxscribe

# PIP_CONSTRAINT pins the versions. ray[default] brings the job server and the autoscaler that KubeRay calls.
FROM base AS cpu
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
# hadolint ignore=DL3013
RUN --mount=type=bind,target=/src,rw \
    pip install --no-deps --index-url "$TORCH_INDEX" torch \
    && pip install '/src[dask,gcs,s3]' 'ray[default]'
USER 10001
ENTRYPOINT ["boxscribe"]

# PyPI's PyTorch brings CUDA and NCCL, so a node needs only the driver and NVIDIA's container runtime.
FROM base AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility LD_LIBRARY_PATH=/usr/local/nvidia/lib64
# hadolint ignore=DL3013
RUN --mount=type=bind,target=/src,rw pip install '/src[gcs,s3]' 'ray[default]'
USER 10001
ENTRYPOINT ["boxscribe"]

FROM apache/beam_python3.11_sdk:2.78.0 AS harness

# Root, like Beam's own image: Dataflow mounts the folders that `boot` writes to as root's. Flink's pool can take --user.
FROM cpu AS beam
# hadolint ignore=DL3002
USER 0
# hadolint ignore=DL3013
RUN pip install 'apache-beam[gcp]'
COPY --from=harness /opt/apache/beam /opt/apache/beam
ENV RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1
ENTRYPOINT ["/opt/apache/beam/boot"]
