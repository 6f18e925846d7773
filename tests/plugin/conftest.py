import gc
import logging
import os
import sys
import threading

import pytest
from gui_user import User
from napari.utils.notifications import notification_manager
from qtpy.QtCore import QEvent
from qtpy.QtWidgets import QApplication


def our_widgets():
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    every = QApplication.allWidgets()
    return [each for each in every if type(each).__module__.startswith("napari_wheresee")]


def our_threads():
    return [each.name for each in threading.enumerate() if each.name.startswith("wheresee")]


@pytest.fixture
def absent_user(request, monkeypatch, caplog):
    """Fails a test that leaves a widget or a thread behind, or meets an unexpected error."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        pytest.skip("GUI tests need a display; install Xvfb")
    monkeypatch.setattr(notification_manager, "records", [])
    # napari collects garbage whenever a layer goes, and would walk what earlier tests imported.
    gc.collect()
    gc.freeze()
    user = User(request.getfixturevalue("qtbot"), monkeypatch)
    yield user
    user.quit()
    user.wait_until(lambda: not our_threads(), 30)
    assert our_widgets() == []
    logged = (each for each in caplog.get_records("call") if each.levelno >= logging.ERROR)
    assert [each.exc_info for each in logged if each.name.startswith("napari_wheresee")] == []


@pytest.fixture
def user(absent_user):
    absent_user.start_napari()
    return absent_user


@pytest.fixture
def user_without_dock(absent_user):
    absent_user.start_napari(with_dock=False)
    return absent_user


@pytest.fixture
def viewer(user_without_dock):
    return user_without_dock.viewer


@pytest.fixture
def messages():
    return lambda: [each.message for each in notification_manager.records]
