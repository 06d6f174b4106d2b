"""Find the head of a Ray cluster, and ask it whether it is there and accepts the environment's token.

`require_cluster` runs this as a program, as Ray caches a token for its whole process, and gRPC leaves threads in it.
"""

import socket
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import grpc
from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
from ray._private.grpc_utils import init_grpc_channel
from ray._private.ray_constants import GLOBAL_GRPC_OPTIONS
from ray._private.services import get_ray_address_from_environment
from ray.core.generated.gcs_service_pb2 import GetClusterIdRequest
from ray.core.generated.gcs_service_pb2_grpc import NodeInfoGcsServiceStub
from ray.exceptions import AuthenticationError

from boxscribe.errors import BoxscribeError, InfrastructureError, InputError

_ANSWER_SECONDS = 20
_TOKEN_REMEDY = (
    "Set RAY_AUTH_TOKEN to the token that `ray start --head` was given. "
    "If the cluster was started with RAY_AUTH_MODE=disabled, set that here too."
)


def check_head(address: str) -> None:
    """Raise `InfrastructureError` unless the head at `address` answers, and `InputError` unless it takes the token."""
    head = _find(address)
    try:
        _connect(head, _ANSWER_SECONDS)  # First, as no token would mend this.
    except OSError as error:
        raise _unreachable(head, error.strerror or str(error)) from None
    _require_token(head)
    _require_answer(head)


def refuses_connections(head: str, seconds: float) -> bool:
    """Whether the head's machine says that nothing listens at its port."""
    try:
        _connect(head, seconds)
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return False


def _require_answer(head: str) -> None:
    """Send one request. Ray's own client retries for minutes."""
    try:
        with init_grpc_channel(head, GLOBAL_GRPC_OPTIONS) as channel:
            NodeInfoGcsServiceStub(channel).GetClusterId(GetClusterIdRequest(), timeout=_ANSWER_SECONDS)
    except grpc.RpcError as error:
        # gRPC itself refuses a token with characters that a header can't hold.
        if error.code() == grpc.StatusCode.UNAUTHENTICATED or error.details() == "Invalid metadata":
            raise InputError(f"The Ray cluster at {head} refuses this token. {_TOKEN_REMEDY}") from None
        raise _unreachable(head, error.details().rpartition(": ")[2]) from None


def _find(address: str) -> str:
    try:
        head = str(get_ray_address_from_environment(address, None)) if address == "auto" else address
    except ConnectionError:
        raise InfrastructureError(
            "Couldn't find a Ray cluster: none runs on this machine, and RAY_ADDRESS isn't set. "
            "Start one with `ray start`, or give its head's HOST:PORT."
        ) from None
    with suppress(ValueError):
        if urlsplit(f"//{head}").port:
            return head
    raise InputError(f"'{head}' isn't the address of a Ray cluster. Give its head's HOST:PORT, such as 10.0.0.1:6379.")


def _connect(head: str, seconds: float) -> None:
    parts = urlsplit(f"//{head}")
    socket.create_connection((parts.hostname, parts.port or 0), seconds).close()


def _require_token(head: str) -> None:
    try:
        ensure_token_if_auth_enabled(create_token_if_missing=False)
    except AuthenticationError:
        raise InputError(f"There is no token for the Ray cluster at {head}. {_TOKEN_REMEDY}") from None


def _unreachable(head: str, cause: str) -> InfrastructureError:
    return InfrastructureError(
        f"Couldn't reach the Ray cluster at {head} ({cause}). Check the address, and that its head is running."
    )


if __name__ == "__main__":
    try:
        check_head(sys.argv[1])
    except BoxscribeError as problem:
        print(problem)
        sys.exit(problem.exit_code)
