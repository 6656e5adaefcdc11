"""Tell from its name alone whether a column identifies rows or subjects."""

from __future__ import annotations

import re

ID_WORDS = {"id", "ids", "identifier", "uid", "uuid", "guid", "mrn", "pid", "usubjid", "编号"}
SUBJECT_WORDS = {"patient", "subject", "subj", "participant", "speaker", "donor", "customer"}
SUBJECT_WORDS |= {"person", "user", "animal", "mouse", "respondent", "usubjid", "患者", "受试者"}
# These name an identifier only with "id" joined on, as in PTID.
ID_PREFIXES = {"pt", "pat", "sub", "record", "sample", "case", "row", "study"}
LABEL_WORDS = {"no", "nr", "nbr", "num", "number", "code", "name", "key"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|编号|患者|受试者|[^\W\d_]")
_MAY_BE_IDENTIFIER = re.compile(
    "|".join(ID_WORDS | SUBJECT_WORDS | {"unnamed", "sample"}), re.IGNORECASE
)


def words_of(name: str) -> list[str]:
    words = [word.casefold() for word in _WORD.findall(name)]
    stem = words[0].removesuffix("id") if len(words) == 1 else ""
    return [stem, "id"] if stem in SUBJECT_WORDS | ID_PREFIXES and stem != words[0] else words


def names_identifier(name: str) -> bool:
    """`patient`, `patient_no` and `PassengerId` do; `patient_age` and the gene `ID2` do not."""
    words = words_of(name) if _MAY_BE_IDENTIFIER.search(name) else []
    words = [word for at, word in enumerate(words) if at == 0 or word not in LABEL_WORDS]
    if not words:
        return False
    if words[:-1] in ([], ["study"], ["trial"]) and words[-1] in SUBJECT_WORDS:
        return True
    leads = len(words) == 2 and words[0] == "id" and len(words[1]) > 2 and words[1].isalpha()
    # These two name the rows of a turned table, and a pandas index.
    return words[-1] in ID_WORDS or leads or words in (["sample"], ["unnamed", "0"])


def names_subject(name: str) -> bool:
    return bool(SUBJECT_WORDS.intersection(words_of(name)))
