"""Keeps keys, tokens and passwords out of everything that is shown or stored."""

import re

_CREDENTIAL = re.compile(
    r"(api|access|secret|private|subscription|client)_?key|^(keys?|auth|headers?)$|(default|extra|http)_headers"
    r"|(^|api_?|auth_?|access_?|hf_?|hub_|session_?)token$|(^|_)(pwd?|pass)$"
    r"|secret|passw|passphrase|credential|authoriz|bearer|cookie"
)
_DOUBTFUL = re.compile(r"(^|[^a-z])(keys?|token|auth|sig|sas|signature|headers?|login)($|[^a-z])")
_URL = re.compile(r"(\b[a-z][\w+.-]+://)(?:[^/\s]*@)?([^\s?#]*)(?:[?#]\S*)?", re.IGNORECASE)
_TOKEN = re.compile(
    r"(?<![a-z0-9])(?:sk|pk|rk|hf|gsk|xai|gh[pousr]|glpat|xox[abp]|pplx|nvapi|r8|fw)[-_](?=[\w-]*[A-Z0-9])[\w-]{16,}"
    r"|\b(?:AKIA|ASIA|AIza|eyJ)[\w.-]{12,}|\b[Bb]earer\s+\S+"
)
_ASSIGNED = re.compile(r"""(\w*(?:key|token|secret|password)["']?\s*[=:]\s*)["']?[^\s,;)"']+["']?""", re.IGNORECASE)


def names_a_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(_words(name)))


def may_name_a_credential(name: str) -> bool:
    """As `openai_key` does, though `answer_key` and `token_limit` do not."""
    return bool(_DOUBTFUL.search(_words(name)))


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()


def without_credentials(text: str) -> str:
    """`text` with each URL's user, password and query taken out."""
    return _URL.sub(r"\1\2", text)


def scrub(text: str) -> str:
    """`text` with anything that looks like a credential taken out."""
    return _ASSIGNED.sub(r"\1(hidden)", _TOKEN.sub("(hidden)", without_credentials(text)))
