"""The errors that a caller can act on, and the exit codes of the command line."""

from boxscribe.messages import printable


class BoxscribeError(Exception):
    """Base of every error that boxscribe raises on purpose. Its message is safe to print: it holds no credentials.

    Attributes:
        exit_code: The status with which the command line exits on this error.
    """

    exit_code = 3

    def __str__(self) -> str:
        return printable(super().__str__())


class CheckFailedError(BoxscribeError):
    """A dataset failed its checks, is unchecked, or has changed since it was checked. The exit code is 1."""

    exit_code = 1


class InputError(BoxscribeError, ValueError):
    """Bad input or usage. The message names the file, the place and the remedy. The exit code is 2."""

    exit_code = 2


class OutputConflictError(InputError):
    """The output folder holds boxscribe's output, made from other input or settings."""


class AccessError(InputError):
    """A remote store refused for a permanent reason: a missing bucket, credentials or permission."""


class InfrastructureError(BoxscribeError):
    """A worker, a cluster or a store failed. The same call may succeed when tried again. The exit code is 3."""


class StorageError(InfrastructureError, OSError):
    """A remote store failed unexpectedly, or for longer than the retry timeout."""
