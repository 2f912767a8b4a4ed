"""What a register's words for an asset and its side mean."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from wayside.core.labels import KINDS_OF, AssetType, Kind
from wayside.core.tables import plain_name

RIGHT = "right r rh rhs rt rgt md d der dcha dcho derecha derecho rechts re droite droit destra destro dx direita"
RIGHT += " direito prawa prawy prawo hoger hoyre højre høyre oikea vpravo"
LEFT = "left l lh lhs lt lft mi i izq izda izdo izquierda izquierdo links li gauche g sinistra sinistro sx esq esquerda"
LEFT += " esquerdo lewa lewy lewo vanster venstre vasen vlevo"
SIDES = dict.fromkeys(RIGHT.split(), "right") | dict.fromkeys(LEFT.split(), "left")
TYPES = {  # The first that fits: a "lamp post" is a lamp, and a "sign post" no sign.
    AssetType.SIGNAL: r"traffic (signal|light)|signal (head|pole|post)|^signals?$|semafor|ampel|lichtsignal|\bfeux?\b"
    r"|verkeerslicht|sygnalizator",
    AssetType.LAMP: r"lamp|light(ing)? ?(col|pole|mast|post|standard)|(street|road) ?light|^light(s|ing)?$"
    r"|farola|baculo|luminari|luminaire|alumbrado|licht|leucht|latern|lantern|lantaarn|candelabre|eclairage|latarni"
    r"|il+umina[czt]",
    AssetType.SIGN_POST: r"sign ?(post|pole|support)|postes? de senal|schild(er)?(pfosten|mast)|supports? de panneau",
    AssetType.MAST: r"mast|(utility|power|telephone|telegraph|electric\w*) pole|postes? (electrico|telefonico)"
    r"|poteaux? (electrique|telephonique)",
    AssetType.SIGN: r"\bsign|roadsign|senal|cartel|schild|panneau|zeichen|wegweiser|segnal|\bsina(l|is)\b|\bplacas?\b"
    r"|\bznak|verkeersbord|^bord(en)?$|skylt|\bskilt|vagmarke|znack",
    AssetType.DELINEATOR: r"deline(at|ad)|(marker|guide|reflector|reflective|edge|verge) ?post|hitos? de arista"
    r"|leitpf[ao]|^reflectors?$|postes? reflect|balizador|reflectorpa|bermpa|kantstolp|słup\w+ prowadz",
    AssetType.BOLLARD: r"bollard|bolardo|pilona|poller|potelet|dissuasor",
}
KINDS = {  # For words that do not tell the type.
    Kind.POLE: r"pole|column|\bpoteaux?\b|\bpal[oi]\b|\bsłupy?\b",
    Kind.POST: r"posts?\b|marker|hito|baliza|pfosten|balise|\b(borne|poste)s?\b|mojon|palett[oi]|paal"
    r"|\bpalen\b|słup(ek|ki)|stolp",
}
OTHERS = (
    r"culvert|gull(y|ie)|drain|ditch|manhole|catch ?(basin|pit)|inlet|barrier|guard ?rail|fenc|kerb|curb|\bwalls?\b"
    r"|bridge|\btrees?\b|hydrant|bench|cabinet|shelter|bus stop|marking|\bstuds?\b|cuneta|alcantarill|sumidero|arqueta"
    r"|barrera|bionda|pretil|\bmuros?\b|puente|arbol|drenaje|marcas? vial|durchlass|schacht|planke|\bbaum|brucke|\bzaun"
    r"|markierung|glissiere|\bbuses?\b|fosse|avaloir|\barbres?\b|tombino|bueiro|przepust|bariera|duiker|geleiderail"
)
LEGENDS = (  # What signs say.
    r"\b(stop|yield|give way|speed|mph|km h|one way|wrong way|do not|street ?name|parking|dead end|keep (left|right)"
    r"|no (entry|outlet|passing|overtaking|waiting|[lru]\w* turns?)|ahead|crossing|xing|school|chevrons?|curve|bend"
    r"|warning|regulatory|mandatory|ceda|velocidad|prohibi\w+|peligro|curva|pare|cedez|vitesse|interdi\w+|virage"
    r"|vorfahrt\w*|halt|\w*verbot\w*|\w*geschwindigkeit\w*|einbahn\w*|ortstafel|precedenza|divieto)\b"
)
SIGN_CODES = (  # Of the United States, Spain, Germany, Britain and France.
    r"([rwdgsmi]|om)\d\d?-\d\d?[a-z]{0,3}\b|[rps]-\d{1,3}[a-z]?$|[rs]\d{3}[a-z]?$|(vz|z|stvo)\.? ?\d{3}"
    r"|(diag(ram)?|tsrgd)\.? ?\d{3}|ab\d[ab]?$"
)
OF_SIGNS = r"\bsign|legend|mutcd|zeichen|senal|panneau"  # In a column's name.
# In the name of a column that says what each asset is fixed to, or what its post is made of.
OF_SUPPORTS = r"\b(pole|post)(?!e)|support|\bsupp?\b|mount|soporte|sustentacion|pfosten|aufstell|befestigung"
SUPPORTS = (  # Shapes and materials of posts, and ways of fixing.
    r"\b(round|square|rectangular|octagonal|tub(e|ular)|pipe|channel|[uiwh] ?beam|telespar|unistrut|perforated"
    r"|breakaway|rigid|wood(en)?|timber|steel|metal|galvani[sz]ed|alumini?um|concrete|plastic|fib(er|re) ?glass|single"
    r"|double|cantilever|gantry|overhead|span wire|bracket|banded|redondo|cuadrado|madera|acero|hormigon|portico"
    r"|banderola|rund\w*|rohr\w*|holz|stahl|beton|kunststoff|rond|carre|bois|acier|portique|potence)\b"
)
KNOWN_SHARE = 0.25  # Of the rows. With fewer, the register has words of its own, which may mean anything.


class Meaning(NamedTuple):
    kind: Kind | None = None
    type: AssetType | None = None
    is_other: bool = False


def meanings(texts: Sequence[str], column: str) -> tuple[dict[str, Meaning], list[str]]:
    """Of each text in a column of kinds, and those that are not known.

    Among known words, an unknown one is some other kind. Among signs' names it is not.
    """
    counts, of_signs = Counter(filter(None, texts)), bool(re.search(OF_SIGNS, column))
    of_supports = bool(re.search(OF_SUPPORTS, column))
    sign, known, legends = Meaning(Kind.SIGN, AssetType.SIGN), {"": Meaning()}, 0
    for text in counts:
        name = plain_name(text)
        if (sort := _type_of(name)) and not name.endswith(" ahead"):
            known[text] = Meaning(KINDS_OF[sort][0], sort)
        elif kind := next((kind for kind, words in KINDS.items() if re.search(words, name)), None):
            known[text] = Meaning(kind)
        elif re.search(OTHERS, name) and not (of_signs or of_supports or name.endswith(" ahead")):
            known[text] = Meaning(is_other=True)
        elif is_sign_legend(text) or of_signs:
            known[text], legends = sign, legends + counts[text]
    if legends > counts.total() / 2:  # Then Narrow Bridge may be one too.
        known = {text: meaning for text, meaning in known.items() if not (meaning.is_other and " " in text)}
    unknown = [text for text in counts if text not in known]
    are_others = not legends and sum(counts[text] for text in known) >= KNOWN_SHARE * counts.total()
    are_others &= any(each.kind for each in known.values())
    # Neither a code, such as P3, nor a type of support, such as Round, says that it is something else.
    others = {text for text in unknown if are_others and not (of_supports or _is_code(text) or is_support_type(text))}
    return known | {text: Meaning(is_other=text in others) for text in unknown}, unknown


def is_sign_legend(text: str) -> bool:
    return bool(re.search(LEGENDS, plain_name(text)) or re.match(SIGN_CODES, text.lower()))


def is_support_type(text: str) -> bool:
    return bool(re.search(SUPPORTS, plain_name(text)))


def _is_code(text: str) -> bool:
    return bool(re.search(r"\d", text)) and not re.search(r"[^\W\d]{4}", text)


def _type_of(name: str) -> AssetType | None:
    """Without what it is fixed to: a sign on a lamp column is a sign."""
    head = re.sub(r"\b(\w+ mounted|on .*|sobre .*)", "", name)
    return next((sort for sort, words in TYPES.items() if re.search(words, head)), None)


def side_of(text: str) -> str | None:
    return next((SIDES[word] for word in plain_name(text).split() if word in SIDES), None)
