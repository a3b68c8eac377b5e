"""Text in a font that draws symbols for ordinary codes. Read as letters, its `µg` would be `mg`."""

_SYMBOL = dict(enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_", 0x20))
_SYMBOL |= dict(enumerate("‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x60))
_SYMBOL |= dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉", 0xA0))
_SYMBOL |= dict(enumerate("∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xD0)) | {0xF1: "⟩", 0xF2: "∫"}
_WINGDINGS = {0x20: " ", 0x28: "☎", 0x2A: "✉", 0x4A: "☺", 0x4C: "☹", 0x6C: "●", 0x6E: "■", 0x6F: "□"}
_WINGDINGS |= {0x71: "❑", 0x76: "❖", 0x78: "☒", 0x9F: "•", 0xA7: "▪", 0xA8: "☐", 0xAB: "★", 0xD8: "➢"}
_WINGDINGS |= dict(enumerate("←→↑↓", 0xDF)) | dict(enumerate("✗✓☒☑", 0xFB)) | {0xE8: "→"}
_WINGDINGS_2 = dict(enumerate("✗✓☒☑☒☒", 0x4F)) | {0x20: " ", 0xA3: "☐"}
_FONTS = {"symbol": _SYMBOL, "wingdings": _WINGDINGS, "wingdings 2": _WINGDINGS_2}
_FONTS |= {"wingdings 3": {0x20: " "}, "webdings": {0x20: " "}}
_PRIVATE_CODES = 0xF000
"""Office also writes such a font's codes from here."""


def as_drawn(text: str, font: str, *, private_only: bool = False) -> str:
    """A symbol that is not known becomes U+FFFD."""
    symbols = _FONTS.get(font.strip("'").lower().removesuffix("1"))
    if symbols is None:
        return text

    def drawn(character: str) -> str:
        code = ord(character)
        if _PRIVATE_CODES <= code <= _PRIVATE_CODES + 0xFF:
            return symbols.get(code - _PRIVATE_CODES, "\ufffd")
        return character if private_only or not 0x20 <= code <= 0xFF else symbols.get(code, "\ufffd")

    return "".join(map(drawn, text))
