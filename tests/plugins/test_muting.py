"""A task's metric is kept quiet, and the host is not."""

import io
import logging
import sys
import threading
import warnings

from evalstats_plugins.muting import this_thread_muted


def speak(who):
    print(who)
    print(who, file=sys.stderr)
    logging.getLogger("some.library").warning(who)


def test_the_host_is_heard_while_our_thread_is_muted(capsys, caplog, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [caplog.handler])  # Inspect may have added one that prints
    muted, release = threading.Event(), threading.Event()
    streams, filters = (sys.stdout, sys.stderr), list(warnings.filters)

    def slow_metric():
        with this_thread_muted():
            speak("metric")
            muted.set()
            release.wait()
        speak("later")

    thread = threading.Thread(target=slow_metric, daemon=True)
    thread.start()
    assert muted.wait(10)
    speak("host")
    filters_meanwhile = list(warnings.filters)
    release.set()
    thread.join()
    assert tuple(capsys.readouterr()) == ("host\nlater\n", "host\nlater\n")
    assert caplog.messages == ["host", "later"]
    assert filters_meanwhile == filters
    assert (sys.stdout, sys.stderr) == streams
    assert not any(handler.filters for handler in logging.root.handlers)


def test_a_stream_that_the_host_sets_meanwhile_stays_and_ours_stops_muting(monkeypatch):
    first, second = io.StringIO(), io.StringIO()
    monkeypatch.setattr(sys, "stdout", first)
    with this_thread_muted():
        kept, sys.stdout = sys.stdout, second
    assert sys.stdout is second
    print("heard", file=kept)
    assert first.getvalue() == "heard\n"
