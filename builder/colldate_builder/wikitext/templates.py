"""What the templates that we know put on the page. Any other template makes its value unreadable."""

from collections.abc import Callable, Mapping
from decimal import Decimal

from colldate_builder.english import SCALES
from colldate_builder.funnel import Dropped
from colldate_builder.support.date_forms import MONTHS
from colldate_builder.support.text import ordinal

LINK_START, LINK_PIPE, LINK_END = "\ue000", "\ue001", "\ue002"
RED = "\ue003"  # Accounts show a loss in red, with or without a minus.

Arguments = Mapping[str, str]
Renderer = Callable[[Arguments], str]

_MOST_DIGITS = 20
_SCALE_LETTERS = {
    "": "", "k": "thousand", "m": "million", "b": "billion", "t": "trillion",
    "l": "lakh", "c": "crore", "lc": "lakh crore",
}  # fmt: skip
_STATES = {
    "AL": "Alabama", "AK": "Alaska", "AZ": "Arizona", "AR": "Arkansas",
    "CA": "California", "CO": "Colorado", "CT": "Connecticut", "DE": "Delaware",
    "FL": "Florida", "GA": "Georgia", "HI": "Hawaii", "ID": "Idaho",
    "IL": "Illinois", "IN": "Indiana", "IA": "Iowa", "KS": "Kansas",
    "KY": "Kentucky", "LA": "Louisiana", "ME": "Maine", "MD": "Maryland",
    "MA": "Massachusetts", "MI": "Michigan", "MN": "Minnesota", "MS": "Mississippi",
    "MO": "Missouri", "MT": "Montana", "NE": "Nebraska", "NV": "Nevada",
    "NH": "New Hampshire", "NJ": "New Jersey", "NM": "New Mexico", "NY": "New York",
    "NC": "North Carolina", "ND": "North Dakota", "OH": "Ohio", "OK": "Oklahoma",
    "OR": "Oregon", "PA": "Pennsylvania", "RI": "Rhode Island", "SC": "South Carolina",
    "SD": "South Dakota", "TN": "Tennessee", "TX": "Texas", "UT": "Utah",
    "VT": "Vermont", "VA": "Virginia", "WA": "Washington", "WV": "West Virginia",
    "WI": "Wisconsin", "WY": "Wyoming",
}  # fmt: skip


def link(target: str, label: str) -> str:
    return f"{LINK_START}{target}{LINK_PIPE}{label}{LINK_END}"


def _unnamed(arguments: Arguments) -> list[str]:
    return [value for name, value in arguments.items() if name.isdigit() and value]


def _constant(text: str) -> Renderer:
    return lambda _: text


def _prefixed(prefix: str) -> Renderer:
    return lambda arguments: prefix + arguments.get("1", "")


def _first(arguments: Arguments) -> str:
    return arguments["1"]


def _last(arguments: Arguments) -> str:
    return _unnamed(arguments)[-1]


def _list(arguments: Arguments) -> str:
    lines = _unnamed(arguments)
    if title := arguments.get("title"):
        lines.insert(0, title)
    return "\n".join(lines)


def _date(arguments: Arguments) -> str:
    year, month, day, *_ = [*_unnamed(arguments), "", "", ""]
    if not year.isdigit():  # The date is written out already.
        return year
    if month.isdigit():
        if not 1 <= int(month) <= len(MONTHS):
            raise ValueError(month)
        month = MONTHS[int(month) - 1]
    if day:
        return f"{month} {int(day)}, {year}"
    return f"{month} {year}".strip()


def _as_of(arguments: Arguments) -> str:
    return arguments.get("alt") or f"as of {_date(arguments)}"


def _foreign_link(arguments: Arguments) -> str:
    title = arguments["1"]
    return link(title, arguments.get("lt") or title)


def _house_district(arguments: Arguments) -> str:
    state = _STATES.get(arguments["1"].upper(), arguments["1"])
    number = arguments["2"]
    seat = ordinal(int(number)) if number.isdigit() else "at-large"
    target = f"{state}'s {seat} congressional district"
    label = arguments.get("3", target)
    if len(label) == 1 and label.isalpha():  # A letter selects one of the template's styles.
        raise Dropped("unknown_template", f"ushr style {label}")
    return link(target, label)


def _converted(symbol: str) -> Renderer:
    """The template also shows a sum in dollars, at a rate that is not in the page's text."""

    def render(arguments: Arguments) -> str:
        figure = _figure(arguments)
        scale = _SCALE_LETTERS[arguments.get("2", "").lower()]
        return f"{symbol}{figure:,f} {scale}"

    return render


def _figure(arguments: Arguments) -> Decimal:
    figure = Decimal(arguments["1"].replace(",", ""))
    if not figure.is_finite() or abs(figure.adjusted()) > _MOST_DIGITS:
        raise ValueError(figure)
    return figure


def _price(arguments: Arguments) -> str:
    """Three significant digits, in the largest scale that fits."""
    figure = _figure(arguments)
    for scale in ("trillion", "billion", "million"):
        scaled = figure.scaleb(-SCALES[scale])
        if abs(scaled) >= 1:
            rounded = round(scaled, 2 - scaled.adjusted()).normalize()
            return f"{rounded:f} {scale}"
    return f"{figure:,f}"


def _coloured(arguments: Arguments) -> str:
    text = _last(arguments)
    if arguments["1"].lower() == "red":
        return RED + text
    return text


_ICONS = (
    "increase|decrease|steady|nochange|up|down|gain|loss|profit|growth|increaseneutral|decreaseneutral"
    "|increasenegative|decreasepositive|increase neutral|decrease neutral|increase negative"
    "|decrease positive|positive decrease|negative increase|flagicon|flag icon|flagdeco"
    "|flagicon image|fbaicon|0|zwj|shy|wbr|,"
)
_WRAPPERS = (
    "nowrap|nobr|nobreak|small|smaller|big|larger|nobold|noitalic|longitem|abbr|tooltip|center|midsize"
    "|flag|flagcountry|flagu|awrap|avoid wrap|no wrap|nowraplinks|baseball year|by|f1|flaglist"
)
_LISTS = (
    "ubl|ubil|ublist|unbulleted list|unbulleted indent list|plainlist|plain list|indented plainlist"
    "|flatlist|flat list|hlist|bulleted list|blist|collapsible list|br list|br separated entries"
)
# Each key lists a template's names, with "|" between them.
_RENDERERS: dict[str, Renderer] = {
    _ICONS: _constant(""),
    _WRAPPERS: _first,
    _LISTS: _list,
    "lang|transl|resize|nihongo2": _last,
    "color|colour|font color|fontcolor": _coloured,
    "red": lambda arguments: RED + arguments["1"],
    "nbsp|space|spaces|thinsp|sp": _constant(" "),
    "br|break|clear|-": _constant("\n"),
    "ndash|en dash": _constant("–"),
    "snd|spnd|spaced ndash|dash": _constant(" – "),
    "mdash": _constant("—"),
    "dot|·|•|middot": _constant(" · "),
    "'": _constant("'"),
    "circa|c.": _prefixed("c. "),
    "approx|approx.": _prefixed("approx. "),
    "us$|usd|us dollar": _prefixed("US$"),
    "€|euro|eur": _prefixed("€"),
    "£|gbp": _prefixed("£"),
    "¥|yen|jpy": _prefixed("¥"),
    "cny|cn¥|rmb": _prefixed("CN¥"),
    "inr|₹": _prefixed("₹"),
    "krw|₩": _prefixed("₩"),
    "cad|ca$": _prefixed("CA$"),
    "aud|a$": _prefixed("A$"),
    "hkd|hk$": _prefixed("HK$"),
    "twd|nt$": _prefixed("NT$"),
    "chf": _prefixed("CHF "),
    "sek": _prefixed("SEK "),
    "nok": _prefixed("NOK "),
    "dkk": _prefixed("DKK "),
    "nzd|nz$": _prefixed("NZ$"),
    "sgd|s$": _prefixed("S$"),
    "brl|r$": _prefixed("R$"),
    "inrconvert|inr convert": _converted("₹"),
    "jpyconvert": _converted("¥"),
    "krwconvert": _converted("₩"),
    "format price|formatprice": _price,
    "post-nominals|postnominals|postnom|post-nom": lambda arguments: " " + " ".join(_unnamed(arguments)),
    "polparty": _last,
    "start date|end date|start date and age|start date and years ago|release date|sda|dts": _date,
    "as of|asof": _as_of,
    "ill|interlanguage link": _foreign_link,
    "sortname": lambda arguments: f"{arguments['1']} {arguments['2']}",
    "ushr": _house_district,
}
_BY_NAME = {name: renderer for names, renderer in _RENDERERS.items() for name in names.split("|")}


def renderer_of(name: str) -> Renderer:
    function, _, number = name.partition(":")
    if function == "formatnum" and number.strip().isdecimal() and len(number) <= _MOST_DIGITS:
        return _constant(f"{int(number):,}")
    if name not in _BY_NAME:
        raise Dropped("unknown_template", name)
    return _BY_NAME[name]
