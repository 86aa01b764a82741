"""What the templates that we know put on the page. Any other template makes its value unreadable."""

from collections.abc import Callable, Mapping

from colldate_builder.english import MONTHS, ordinal
from colldate_builder.funnel import Dropped

LINK_START, LINK_PIPE, LINK_END = "\ue000", "\ue001", "\ue002"
RED = "\ue003"  # Accounts show a loss in red, with or without a minus.

Arguments = Mapping[str, str]

_STATES = dict(
    pair.split("=")
    for pair in (  # noqa: SIM905
        "AL=Alabama,AK=Alaska,AZ=Arizona,AR=Arkansas,CA=California,CO=Colorado,CT=Connecticut,DE=Delaware,FL=Florida,"
        "GA=Georgia,HI=Hawaii,ID=Idaho,IL=Illinois,IN=Indiana,IA=Iowa,KS=Kansas,KY=Kentucky,LA=Louisiana,ME=Maine,"
        "MD=Maryland,MA=Massachusetts,MI=Michigan,MN=Minnesota,MS=Mississippi,MO=Missouri,MT=Montana,NE=Nebraska,"
        "NV=Nevada,NH=New Hampshire,NJ=New Jersey,NM=New Mexico,NY=New York,NC=North Carolina,ND=North Dakota,OH=Ohio,"
        "OK=Oklahoma,OR=Oregon,PA=Pennsylvania,RI=Rhode Island,SC=South Carolina,SD=South Dakota,TN=Tennessee,TX=Texas,"
        "UT=Utah,VT=Vermont,VA=Virginia,WA=Washington,WV=West Virginia,WI=Wisconsin,WY=Wyoming"
    ).split(",")
)


def link(target: str, label: str) -> str:
    return f"{LINK_START}{target}{LINK_PIPE}{label}{LINK_END}"


def _unnamed(arguments: Arguments) -> list[str]:
    return [value for name, value in arguments.items() if name.isdigit() and value]


def _constant(text: str) -> Callable[[Arguments], str]:
    return lambda _: text


def _argument(name: str) -> Callable[[Arguments], str]:
    return lambda arguments: arguments[name]


def _currency(symbol: str) -> Callable[[Arguments], str]:
    return lambda arguments: symbol + arguments.get("1", "")


def _list(arguments: Arguments) -> str:
    return "\n".join(filter(None, [arguments.get("title"), *_unnamed(arguments)]))


def _date(arguments: Arguments) -> str:
    year, month, day = ([*_unnamed(arguments), "", ""])[:3]
    if not year.isdigit():
        return year
    name = MONTHS[int(month) - 1] if month.isdigit() else month
    return f"{name} {int(day)}, {year}" if day else f"{name} {year}".strip()


def _house_district(arguments: Arguments) -> str:
    state, number = _STATES.get(arguments["1"].upper(), arguments["1"]), arguments["2"]
    seat = ordinal(int(number)) if number.isdigit() else "at-large"
    target = f"{state}'s {seat} congressional district"
    label = arguments.get("3", target)
    if len(label) == 1 and label.isalpha():  # A letter selects one of the template's styles.
        raise Dropped("unknown_template", f"ushr style {label}")
    return link(target, label)


def _coloured(arguments: Arguments) -> str:
    return (RED if arguments["1"].lower() == "red" else "") + _unnamed(arguments)[-1]


_RENDERERS: dict[str, Callable[[Arguments], str]] = {
    "increase|decrease|steady|nochange|up|down|gain|loss|profit|growth|increaseneutral|decreaseneutral"
    "|increasenegative|decreasepositive|increase neutral|decrease neutral|increase negative|decrease positive"
    "|positive decrease|negative increase|flagicon|flag icon|flagdeco|flagicon image|fbaicon|0|zwj|shy|wbr": _constant(
        ""
    ),
    "nowrap|nobr|nobreak|small|smaller|big|larger|nobold|noitalic|longitem|abbr|tooltip|center|midsize"
    "|flag|flagcountry|flagu|awrap|avoid wrap|no wrap|nowraplinks|baseball year|f1": _argument("1"),
    "lang|transl|resize|nihongo2": lambda arguments: _unnamed(arguments)[-1],
    "color|colour|font color|fontcolor": _coloured,
    "red": lambda arguments: RED + arguments["1"],
    "ubl|ubil|ublist|unbulleted list|unbulleted indent list|plainlist|plain list|indented plainlist|flatlist"
    "|flat list|hlist|bulleted list|blist|collapsible list|br list|br separated entries": _list,
    "nbsp|space|spaces|thinsp|sp": _constant(" "),
    "br|break|clear|-": _constant("\n"),
    "ndash|en dash": _constant("–"),
    "snd|spnd|spaced ndash|dash": _constant(" – "),
    "mdash": _constant("—"),
    "dot|·|•|middot": _constant(" · "),
    "'": _constant("'"),
    "circa|c.": lambda arguments: f"c. {arguments.get('1', '')}",
    "approx": lambda arguments: f"approx. {arguments.get('1', '')}",
    "us$|usd|us dollar": _currency("US$"),
    "€|euro|eur": _currency("€"),
    "£|gbp": _currency("£"),
    "¥|yen|jpy": _currency("¥"),
    "cny|cn¥|rmb": _currency("CN¥"),
    "inr|₹": _currency("₹"),
    "krw|₩": _currency("₩"),
    "cad|ca$": _currency("CA$"),
    "aud|a$": _currency("A$"),
    "hkd|hk$": _currency("HK$"),
    "twd|nt$": _currency("NT$"),
    "chf": _currency("CHF "),
    "sek": _currency("SEK "),
    "nok": _currency("NOK "),
    "dkk": _currency("DKK "),
    "start date|end date|start date and age|start date and years ago|release date|sda|dts": _date,
    "as of|asof": lambda arguments: arguments.get("alt") or f"as of {_date(arguments)}",
    "ill|interlanguage link": lambda arguments: link(arguments["1"], arguments.get("lt") or arguments["1"]),
    "sortname": lambda arguments: f"{arguments['1']} {arguments['2']}",
    "ushr": _house_district,
}
_BY_NAME = {name: renderer for names, renderer in _RENDERERS.items() for name in names.split("|")}


def renderer_of(name: str) -> Callable[[Arguments], str]:
    function, _, number = name.partition(":")
    if function == "formatnum" and number.strip().isdecimal():
        return _constant(f"{int(number):,}")
    if name not in _BY_NAME:
        raise Dropped("unknown_template", name)
    return _BY_NAME[name]
