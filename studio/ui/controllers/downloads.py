"""Pretrained models are downloaded when they are first needed, once the user has agreed."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from studio.runtime.hub import HubModel
from studio.ui.controllers.jobs import Jobs, Policy
from studio.ui.widgets import basics

QUESTION = "This needs a model that is not here yet."
ASSURANCE = "It comes from huggingface.co, once. None of your pictures leave this machine."


class Downloads:
    def __init__(self, parent: QWidget, jobs: Jobs) -> None:
        self.queue = jobs.queue(Policy.QUEUE)
        self.declined = False  # the last download was refused or stopped, or it failed
        self._parent = parent

    def need(
        self,
        models: Sequence[HubModel],
        then: Callable[[], object],
        otherwise: Callable[[], object] = lambda: None,
    ) -> None:
        """Calls `then` once the models are on this machine."""
        queue = self.queue

        def conclude(has_models: object) -> None:
            self.declined = not has_models
            (then if has_models else otherwise)()

        def offer(missing: list[HubModel]) -> None:
            listed = "\n".join(f"{model.title}: {model.megabytes} MB" for model in missing)
            if missing and basics.ask(self._parent, QUESTION, f"{listed}\n\n{ASSURANCE}", "Download"):
                fetched: list[object] = []  # stays empty if the download fails or is stopped
                queue.submit(lambda progress: [model.fetch(progress) for model in missing], fetched.append)
                queue.when_idle(lambda: conclude(fetched))
            else:
                conclude(not missing)

        queue.submit(lambda _: [model for model in models if model.folder() is None], offer)
