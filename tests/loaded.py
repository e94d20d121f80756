"""Short views of a loaded table."""

import evalstats_core as es


def cells(*sources, by=("model", "item"), **options):
    """Each row's score, or None, by the values of some columns."""
    frame = es.load(*sources, **options).frame
    keys = frame[by].tolist() if isinstance(by, str) else list(frame[list(by)].itertuples(index=False, name=None))
    assert len(set(keys)) == len(keys)
    return {key: None if score != score else score for key, score in zip(keys, frame["score"], strict=True)}


def said(table, code=None):
    return " ".join(note.message for note in table.notes if code in (None, note.code))
