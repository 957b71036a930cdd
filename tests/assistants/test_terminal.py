import gc
import signal
from contextlib import suppress

import pytest

from studio.assistants import terminal


class Finalizer:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)


def in_a_finalizer():
    Finalizer()


def caught_by_a_library():
    with suppress(BaseException):
        signal.raise_signal(signal.SIGINT)


def turned_into_another_error():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise ImportError from None


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("during_start_up", [True, False])
@pytest.mark.parametrize("interrupt", [in_a_finalizer, caught_by_a_library, turned_into_another_error])
def test_ctrl_c_stops_a_batch_wherever_it_lands(tmp_path, interrupt, during_start_up):
    app, converted, hooks = terminal.new_app(""), [], list(gc.callbacks)

    def convert(source, target):
        converted.append(source.name)
        target.touch()
        interrupt()

    @app.command()
    def command():
        batch = terminal.plan([tmp_path / "a.png", tmp_path / "b.png"], f"{tmp_path}/out", False)
        if during_start_up:
            interrupt()
        terminal.convert_all(batch, convert)

    (tmp_path / "out").mkdir()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(SystemExit) as stop:
        terminal.run_app(app, [])
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler
    assert stop.value.code == 130 and converted == ([] if during_start_up else ["a.png"])
    assert gc.isenabled() and gc.callbacks == hooks
