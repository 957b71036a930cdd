import pytest


@pytest.fixture
def default_hub_client(monkeypatch):
    """For tests with a server of their own, which the user's settings for the real hub must not reach."""
    for name in "HF_HUB_DISABLE_XET", "HF_HUB_OFFLINE", "HF_HUB_ETAG_TIMEOUT", "HF_TOKEN":
        monkeypatch.delenv(name, raising=False)
