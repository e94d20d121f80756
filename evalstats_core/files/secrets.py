"""Keeps keys, tokens and passwords out of everything that is shown or stored."""

import re

_SECRET_NAME = re.compile(
    r"(^|[^a-z])(key|keys|(?<![be]os_)(?<!end_)(?<!pad_)token|auth|pwd?|sig|sas)($|[^a-z])|(^|_)pass$"
    r"|apikey|accesskey|(api|auth|access|hf|session)token|secret|passw|passphrase|credential|authoriz|bearer"
    r"|cookie|header|signature"
)
_URL = re.compile(r"(\b[a-z][\w+.-]+://)(?:[^/\s]*@)?([^\s?#]*)(?:[?#]\S*)?", re.IGNORECASE)
_TOKEN = re.compile(
    r"(?<![a-z0-9])(?:sk|pk|rk|hf|gsk|xai|gh[pousr]|glpat|xox[abp]|pplx|nvapi|r8|fw)[-_](?=[\w-]*[A-Z0-9])[\w-]{16,}"
    r"|\b(?:AKIA|ASIA|AIza|eyJ)[\w.-]{12,}|\b[Bb]earer\s+\S+"
)
_ASSIGNED = re.compile(r"""(\w*(?:key|token|secret|password)["']?\s*[=:]\s*)["']?[^\s,;)"']+["']?""", re.IGNORECASE)


def is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return bool(_SECRET_NAME.search(words))


def without_credentials(text: str) -> str:
    """`text` with each URL's user, password and query taken out."""
    return _URL.sub(r"\1\2", text)


def scrub(text: str) -> str:
    """`text` with anything that looks like a credential taken out."""
    return _ASSIGNED.sub(r"\1(hidden)", _TOKEN.sub("(hidden)", without_credentials(text)))
