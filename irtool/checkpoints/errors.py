class CheckpointError(Exception):
    """A checkpoint cannot give what was asked of it. The text says why."""


class CheckpointUnavailable(CheckpointError):
    """Nothing is known to be damaged: a file is absent, is a Git LFS pointer, or holds what we do not read."""
