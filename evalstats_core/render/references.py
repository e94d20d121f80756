"""The works that methods paragraphs cite. Writing "(Holm, 1979)" or "Holm (1979)" in one adds the work to its list."""

import re

WORKS = {
    ("Holm", 1979): "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65-70.",
}


def references_in(text: str) -> list[str]:
    cited = (work for (authors, year), work in WORKS.items() if re.search(rf"{authors}(?:'s|,)? \(?{year}", text))
    return sorted(cited)
