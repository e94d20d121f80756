import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes or a JSON value below tmp_path. A list for a .jsonl file is its lines."""

    def write(name, content):
        if not isinstance(content, str | bytes):
            content = "".join(json.dumps(one) + "\n" for one in (content if name.endswith("l") else [content]))
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
