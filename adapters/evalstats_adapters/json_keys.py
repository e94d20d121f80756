"""The first, cheap test of whether a JSON file may be in a reader's format."""

import re


def mentions(head: bytes, telltale_keys: bytes) -> bool:
    """Whether a file's start looks like JSON and matches this pattern of keys that are peculiar to a format."""
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*[\[{]", head) and re.search(telltale_keys, head))
