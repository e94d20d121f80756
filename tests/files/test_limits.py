"""Oversized input, and output that cannot be finished. Each runs as a whole process under caps."""

import gzip
import json
import signal
import subprocess
import sys
import zipfile

import pytest

from evalstats_core.files.writing import whole_file
from known import EXAMPLES, REFERENCE

resource = pytest.importorskip("resource")

COMMAND = [sys.executable, "-m", "evalstats_core"]
HEADER = {"version": 2, "status": "success", "eval": {"task": "t", "model": "m"}}
SPEC = json.dumps({"spec": {"eval_name": "e", "model_name": "m"}}).encode() + b"\n"
MIB = 2**20


def capped(*arguments, **limits):
    def cap():
        for name, limit in ({"RLIMIT_DATA": 1500 * MIB, "RLIMIT_CPU": 20} | limits).items():
            resource.setrlimit(getattr(resource, name), (limit, limit))

    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, preexec_fn=cap)


def huge_member(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as log:
        log.writestr("header.json", json.dumps(HEADER))
        log.writestr("summaries.json", "[]")
        log.getinfo("summaries.json").file_size = 3000 * MIB


def endless_line(path):
    path.write_bytes(gzip.compress(SPEC) + gzip.compress(b"x" * 16 * MIB) * 400)


def endless_blank_lines(path):
    path.write_bytes(gzip.compress(SPEC) + gzip.compress(b"\n" * 16 * MIB) * 400)


def deep_nesting(path):
    path.write_text(json.dumps(HEADER)[:-1] + ', "samples": [{"id": 1, "metadata": ' + "[" * 200_000)


def huge_json(path):
    with path.open("w") as stream:
        stream.write('{"results": {"t": {}}')
        stream.truncate(3000 * MIB)


@pytest.mark.parametrize("write", [huge_member, endless_line, endless_blank_lines, deep_nesting, huge_json])
def test_input_past_a_limit_is_refused(tmp_path, write):
    write(tmp_path / "log")
    done = capped("report", tmp_path / "log")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "limit" in done.stderr.rpartition("log")[2] or "100,000 of its lines" in done.stderr


@pytest.mark.parametrize("command", ["convert", "report"])
def test_a_full_disk_leaves_the_old_file(tmp_path, command):
    (tmp_path / "out.csv").write_text("old")
    done = capped(command, REFERENCE / "suite.csv", "-o", tmp_path / "out.csv", RLIMIT_FSIZE=1000)
    assert (done.returncode, "Cannot write" in done.stderr) == (2, True), done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


def test_a_closed_pipe_is_no_error_to_show():
    process = subprocess.Popen([*COMMAND, "report", EXAMPLES / "logs"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert process.communicate()[1] == b""


def test_ctrl_c_while_writing_leaves_nothing(tmp_path):
    def interrupted():
        with whole_file(tmp_path / "out.csv") as stream:
            stream.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert not list(tmp_path.iterdir())


def test_ctrl_c_while_reading_shows_no_traceback(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [*COMMAND, "convert", "-", "-o", tmp_path / "out.csv"]
    process = subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **pipes)
    process.stdin.write(b"item,score\n" + b"1,1\n" * MIB)  # returns once the command is reading
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate()[1]
    assert (process.returncode, list(tmp_path.iterdir())) == (130, [])
