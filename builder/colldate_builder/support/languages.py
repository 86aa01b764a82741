"""How a language writes numbers and joins words. These rules belong to the protocol: changing one changes scores."""

import unicodedata
from functools import cache
from typing import NamedTuple

import regex

from colldate_builder.errors import InvalidValue

ENGLISH = "en"

# Digits, with any marks that may stand inside a number. A space does so only before a group of three.
_FIGURE = regex.compile(r"(?<![\d.,])[1-9]\d{0,2}(?: \d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)+")
_GROUPED = regex.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[ .,])(?:\d{2,3}(?P=mark))*\d{3})(?:(?!(?P=mark))[.,](?P<fraction>\d+))?"
)
_DECIMAL = regex.compile(r"(?P<whole>\d+)[.,](?P<fraction>\d+)")
_APOSTROPHE_IN_FIGURE = regex.compile(r"(?<=\d)['’](?=\d{3}(?!\d))")
_FOREIGN_DIGIT = regex.compile(r"[\d--0-9]", regex.V1)
_ARABIC_MARKS = str.maketrans("٫٬", ".'")
_DASH_AS_MINUS = regex.compile(r"(?<!\S)–(?=\d)")
_SPACE_BEFORE_PERCENT = regex.compile(r"(?<=\d) (?=%)")
_WORD_BREAK = regex.compile(
    r"(?<=\w)['’‘ʼ](?=\p{L})"  # d'Orléans, Ankara'da
    r"|(?<=\d)(?=\p{L}{2})|(?<=\p{L}\.)(?=\d)"  # 500Kč, Fr.500
    r"|(?<=[^\W\p{Hangul}])(?=\p{Hangul})|(?<=\p{Hangul})(?=[^\W\p{Hangul}])"  # Apple은, 31명
)
# Case markers and forms of "to be", which Korean joins to the noun before them.
_KOREAN_PARTICLES = regex.compile(
    r"(?<=\w)(?:[이가은는을를의에와과도만로랑나다요야고며인임님씨께]|에서|에게|한테|으로|로서|부터|까지|보다|처럼|하고|라고|라는"
    r"|입니다|예요|였|었|습니다|어요|지만){1,8}$"
)


class Notation(NamedTuple):
    """`decimal_mark` is the mark that makes 1.250 or 1,250 a fraction, if either does."""

    decimal_mark: str
    months: tuple[str, ...]
    short_months: tuple[str, ...]

    def _figure(self, found: regex.Match[str]) -> str:
        text = found[0]
        grouped = _GROUPED.fullmatch(text)
        is_one_decimal_mark = grouped and grouped["mark"] == self.decimal_mark and _DECIMAL.fullmatch(text)
        number = _DECIMAL.fullmatch(text) if is_one_decimal_mark or not grouped else grouped
        if not number:  # A version, a date or a list.
            return text.replace(",", ", ")
        whole = regex.sub(r"\D", "", number["whole"])
        fraction = number["fraction"]
        return whole if fraction in (None, "00") else f"{whole}.{fraction}"

    def as_english(self, text: str) -> str:
        """A text in NFKC, with its numbers and the breaks between its words as the English rule expects them."""
        text = _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text.translate(_ARABIC_MARKS))
        text = _FIGURE.sub(self._figure, _APOSTROPHE_IN_FIGURE.sub(" ", text))
        text = _SPACE_BEFORE_PERCENT.sub("", _DASH_AS_MINUS.sub("-", text))
        # Case folding leaves the dot of a Turkish İ on its i.
        return _WORD_BREAK.sub(" ", text).replace("i\u0307", "i")


def without_particles(word: str) -> list[str]:
    """A Korean word's stem, and then each syllable of its particles. Any other word stays whole.

    Syllables, because a name may itself end like a particle: so its pieces begin those of the name with a real one.
    """
    particles = None if word.isascii() else _KOREAN_PARTICLES.search(word)
    if not particles:
        return [word]
    return [word[: particles.start()], *particles[0]]


@cache
def language_tag(written: str) -> str:
    """The usual form of a tag such as `de_li`, or of an English name such as `German`."""
    from babel import Locale, UnknownLocaleError, parse_locale  # Late, since English needs none of it.

    tags_by_name = {name.casefold(): tag for tag, name in Locale(ENGLISH).languages.items()}
    identifier = tags_by_name.get(written.strip().casefold(), written.strip().replace("-", "_"))
    try:
        Locale.parse(identifier)
    except (ValueError, UnknownLocaleError):
        raise InvalidValue(f"{written!r} is no language that we know; give a tag such as de, pt-BR or ko") from None
    language, territory, script, *_ = parse_locale(identifier)
    return "-".join(filter(None, (language, script, territory)))


@cache
def notation_of(language: str) -> Notation | None:
    """None for English, which the protocol's own rule reads."""
    if language == ENGLISH:
        return None
    from babel import Locale, numbers

    locale = Locale.parse(language_tag(language), sep="-")
    decimal_mark = numbers.get_decimal_symbol(locale)
    if locale.language == ENGLISH and decimal_mark == ".":
        return None
    # In Swiss German a point is the decimal mark and groups take neither mark, yet a reply in German means 1.250 whole.
    groups_take_a_mark = numbers.get_group_symbol(locale) in ".,"
    if not groups_take_a_mark and decimal_mark == numbers.get_group_symbol(locale.language):
        decimal_mark = ""

    def months(width: str) -> tuple[str, ...]:
        """As in a date and by themselves, which differ where nouns decline."""
        return (*locale.months["format"][width].values(), *locale.months["stand-alone"][width].values())

    return Notation(decimal_mark, months("wide"), months("abbreviated"))
