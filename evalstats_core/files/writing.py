"""Outputs are written whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import IO

from evalstats_core.errors import InputError
from evalstats_core.files.secrets import without_credentials
from evalstats_core.files.sources import filesystem, is_url

PathLike = str | os.PathLike[str]


@contextmanager
def whole_file(path: PathLike, inputs: Iterable[str] = ()) -> Iterator[IO[bytes]]:
    """A stream that becomes the file at `path` only if the block ends well. None of `inputs` is replaced."""
    target = os.fspath(path)
    if any(_same_file(target, source) for source in inputs):
        raise InputError(f"{without_credentials(target)} is one of the inputs. Write to another file.")
    writing = _remote(target) if is_url(target) else _local(os.path.expanduser(target))
    try:
        with writing as stream:
            yield stream
    except OSError as error:
        raise InputError(f"Cannot write {without_credentials(target)}: {error.strerror or error}.") from None


def write_text(path: PathLike, text: str, inputs: Iterable[str] = ()) -> None:
    with whole_file(path, inputs) as stream:
        stream.write(text.encode(errors="backslashreplace"))


def _same_file(first: str, second: str) -> bool:
    return first == second or (os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second))


@contextmanager
def _local(path: str) -> Iterator[IO[bytes]]:
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe cannot be replaced
        with open(path, "wb") as stream:
            yield stream
        return
    folder, name = os.path.split(os.path.realpath(path))
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".{name}.{os.urandom(4).hex()}.part")
    try:
        with open(draft, "wb") as stream:
            yield stream
        os.replace(draft, os.path.join(folder, name))
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


@contextmanager
def _remote(url: str) -> Iterator[IO[bytes]]:
    draft = BytesIO()
    yield draft
    system, path = filesystem(url)
    system.makedirs(os.path.dirname(path), exist_ok=True)
    system.pipe_file(path, draft.getvalue())
