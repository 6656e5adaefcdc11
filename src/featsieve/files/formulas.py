"""Keep spreadsheets from running text as a formula, in a way that can be undone.

Such text gets a leading apostrophe. So does text that already has some before its sign, which
makes the escape reversible.
"""

import re

RISKY_START = r"^'*[=+\-@\t\r]"
# Signed numbers in any usual spelling, and a lone sign.
HARMLESS = r"^'*[+-]([$€£¥]?[0-9., '\xa0]*([eE][+-]?[0-9]+)?[%$€£¥]?|[iI]nf(inity)?)'?$"


def is_risky(text: str) -> bool:
    return bool(re.match(RISKY_START, text)) and not re.fullmatch(HARMLESS, text)


def escaped(text: str) -> str:
    return f"'{text}" if is_risky(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and is_risky(text) else text
