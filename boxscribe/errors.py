"""The failures a caller can act on. Each carries the exit code that the command line ends with."""

from boxscribe.messages import printable


class BoxscribeError(Exception):
    """Base of every error that boxscribe raises on purpose. Its message is safe to print."""

    exit_code = 3

    def __str__(self) -> str:
        return printable(super().__str__())


class CheckFailedError(BoxscribeError):
    """A check or a gate said no."""

    exit_code = 1


class InputError(BoxscribeError, ValueError):
    """Bad input or usage. The message names the file, the place and the remedy."""

    exit_code = 2


class OutputConflictError(InputError):
    """The output folder holds our own work, made from other input or settings."""


class AccessError(InputError):
    """A remote store will go on refusing: the bucket, the credentials or the permission is lacking."""


class InfrastructureError(BoxscribeError):
    """A worker, a cluster or a disk failed. The same call may succeed when tried again."""

    exit_code = 3


class StorageError(InfrastructureError, OSError):
    """A remote store failed for longer than we wait."""
