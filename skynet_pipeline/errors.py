"""The errors a user can meet. Each message names the place, the cause and the fix."""

from skynet_pipeline.messages import Text, as_message, worded


class PipelineError(Exception):
    """A fault in what the user gave us. It is shown without a traceback."""

    def __init__(self, message: Text) -> None:
        super().__init__(worded(message))
        #: `str(error)` is this in the command line's words.
        self.message = as_message(message)


class SpecError(PipelineError):
    """A spec or a flag is wrong, whatever the data holds."""


class DataError(PipelineError):
    """The data is refused."""


class LimitError(DataError):
    """A source is past a stated limit."""


class StoreError(PipelineError):
    """The store cannot give or take what was asked of it."""


class DamageError(StoreError):
    """A stored file is missing, or is not what its manifest says."""


class GateError(PipelineError):
    """The scores are not good enough. It carries them as `scores`."""

    def __init__(self, message: str, scores: object = None) -> None:
        super().__init__(message)
        self.scores = scores


class PipelineWarning(UserWarning):
    """What the command prints as a warning: the dataset is published, but it is weak."""
