import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalstats_core.files.json_stream import JsonStream

leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
values = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3)
)


class Trickle(io.BytesIO):
    def read(self, size):
        return super().read(1)


def walked(document):
    if document.peek() == "{":
        return {key: walked(document) for key in document.keys()}  # noqa: SIM118
    return [walked(document) for _ in document.entries()] if document.peek() == "[" else document.value()


@given(values, st.sampled_from([None, 2]))
def test_any_split_into_chunks_gives_the_same_values(value, indent):
    text = json.dumps([value, 1.5e-07], indent=indent, ensure_ascii=False)
    assert json.dumps(walked(JsonStream(Trickle(text.encode())))) == json.dumps([value, 1.5e-07])


@pytest.mark.parametrize("text", ["[1, 2", '{"a": [1], "b"', "[1 2]", ""])
def test_a_cut_document_is_an_error(text):
    with pytest.raises(json.JSONDecodeError):
        walked(JsonStream(io.BytesIO(text.encode())))
