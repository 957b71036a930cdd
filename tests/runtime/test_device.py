import pytest

from studio.errors import InkdeskError
from studio.runtime.device import pick_device


def test_an_absent_device_is_named():
    with pytest.raises(InkdeskError, match="abacus"):
        pick_device("abacus")
