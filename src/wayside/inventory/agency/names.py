"""What agencies call their columns. Each list has the likeliest name first, and spaces in a name do not count."""

# Families of x and y. A column is taken with the other of its family, since Longitud alone is a length.
DEGREES = (
    "lon, longitude, lng, long, longitud, longitudine, langengrad, laengengrad, geografische lange, lengtegraad,"
    " dlugosc geograficzna",
    "lat, latitude, latitud, latitudine, breitengrad, geografische breite, breedtegraad, szerokosc geograficzna",
)
LETTERS = "x", "y"  # Only these leave it open which is north.
GRID = (
    "easting, east, rechtswert, point x, eastings, ostwert, este, est, leste",
    "northing, north, hochwert, point y, northings, nordwert, norte",
)
INITIALS, SIZES = ("e", "n"), ("lange, laenge", "breite")  # The latter may be degrees, or a length and a width.
FAMILIES = DEGREES, LETTERS, GRID, INITIALS, SIZES
# Words that a title may have besides: units, datums and the like.
BESIDES = (
    r"deg|degrees?|decimal(es)?|dec|dd|dms|grad(os)?|degres|m|metres|meters|metros|ft|feet|gps|geo|pos|position|in|en"
    r"|[xy]?coord\w*|koord\w*|wsp\w*|utm\w*|wgs\w*|etrs\w*|nad\w*|osgb\w*|os|bng|epsg|ed50|gk|lambert\w*|l93|lv95|rd"
    r"|zone|huso|h\d\d|\d\d+n?|asset|site"
)
# The words that name the x and the y axis inside a longer title, by family.
AXIS_WORDS = {
    DEGREES: (r"longitud(?:e|ine)?|long?|lng", r"latitud(?:e|ine)?|lat"),
    GRID: (r"eastings?|east|rechtswert|ostwert|este", r"northings?|north|hochwert|nordwert|norte"),
    LETTERS: ("x", "y"),
}
# A pair of columns with one of these words holds something other than the position. `wayside` marks our own export.
NOT_A_POSITION = (
    r"\b(offset|off|size|scale|dim\w*|error|err|accura\w+|precision|sigma|std\w*|delta|shift|pixel|px|image|label"
    r"|facing|face|dir\w*|bound|side|lane|ref|hemi\w*|min\w*|sec|seconds?|wayside)\b"
)
IN_METRES, IN_FEET = r"m|mts?|met(?:re|er|ro|ri)s?", r"ft|feet"
IN_KM = r"km|kms|pk|pr|kp|pkm|kilomet\w*?|quilomet\w*?|chilomet\w*?|(?:punto|point|ponto)(?:k|qu)ilomet\w+?|kmpost"
IN_MILES = r"mi|mp|miles?|mile(?:post|point|marker|age|pt|pos)s?|logmile|postmile|dfo|milla"
UNITLESS = (
    r"chainage|chain|chng|ch|station(?:ing|ierung)?|sta|progresiva|progressiva|abscisa|cadenamiento|metrering"
    r"|measure|meas|pikietaz|staniceni"
)
FROM = r"from|frm|start|begin|beginning|beg|bgn|inicio|inicial|inic|ini|desde|origen|von|anfang|beginn|debut|deb|da|de"
FROM += r"|inizio|iniziale|od|van|fra|fran|poczatek"
TO = r"to|end|ending|finish|fin|final|fim|hasta|bis|ende|a|ate|fine|finale|do|tot|til|till|eind|koniec"

NAMES = {
    "id": "id, asset id, register id, code, ref, reference, number, no, codigo, identificador, nummer, asset no,"
    " asset number, asset num, asset nr, asset code, asset ref, asset reference, asset tag, sign id, sign no, post id,"
    " post no, pole id, pole no, inventory no, inventory number, inventory id, objectid, fid, identifier, unique id,"
    " uid, nr, num, numero, cod, codice, identifiant, kod, numer, objektnummer, inventarnummer, kennung",
    "kind": "kind, type, asset type, tipo, elemento, typ, art, asset kind, asset class, asset category, feature type,"
    " object type, item type, objektart, objekttyp, tipo de elemento, tipo elemento, tipologia, rodzaj, soort,"
    " sign type, sign name, sign code, sign legend, legend, mutcd, mutcd code, verkehrszeichen, zeichen, tipo de senal,"
    " senal, panneau, type de panneau, post type, pole type",
    "x": ", ".join(each[0] for each in (DEGREES, LETTERS, GRID)),
    "y": ", ".join(each[1] for each in (DEGREES, LETTERS, GRID)),
    "point": "wkt, geometry, geom, the geom, wkt geom, wkt geometry, geometry wkt, geom wkt, geometria, geometrie,"
    " lat lon, lat long, lat lng, latitude longitude, lon lat, long lat, longitude latitude, x y, coordinates, coords,"
    " coordenadas, koordinaten, coordonnees, coordinate, gps coordinates, geo point, geo point 2d",
    "road": "road, route, carretera, via, matricula, strasse, ref, road name, name, nombre, road no, road number,"
    " road nr, road id, road code, route no, route number, route name, route id, rte, highway, hwy, strassenname,"
    " ruta, estrada, rodovia, strada, droga, weg, wegnummer, vag, vej, silnice",
    # These are known by their unit: see `columns.distance_role`.
    "km": "km, pk, kilometre, kilometer, kilometro, punto kilometrico, chainage km",
    "metres": "chainage m",
    "miles": "",
    "side": "side, margen, lado, seite, cote, road side, side of road, strassenseite, margem, lato, strona, zijde,"
    " kant, sida, strana, l r, r l, lt rt, left right",
    "section": "section, section id, section name, tramo, sector, abschnitt, troncon",
    "from_km": "from km, km from, km desde, von km, start km, km start, pk inicio, pk inicial, pk ini, pki, pkd, bmp",
    "to_km": "to km, km to, km hasta, bis km, end km, km end, pk fin, pk final, pkf, emp",
}
# These may hold anything. A register's column of such a name is taken only if its cells bear it out.
VAGUE = {
    "kind": "asset description, description, descripcion, descricao, descrizione, beschreibung, bezeichnung,"
    " designation, omschrijving, opis, category, categoria, kategorie, categorie, class, clase, asset, item, feature,"
    " object, objekt, element, nature",
    "point": "location, position, shape, point, gps, ubicacion, posicion, localisation, standort",
    "metres": "m, metres, meters, metros, meter, metri, metry, mts, plus, distancia, distancia m, dist, distance,"
    " distance m, abs, abscisse",
    "offset": "offset, offset m",
}
