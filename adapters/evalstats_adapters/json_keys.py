"""The first, cheap test of whether a JSON file may be in a reader's format."""

import re


def mentions(head: bytes, sign: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*[\[{]", head) and re.search(sign, head))
