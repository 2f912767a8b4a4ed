// Choosing what a sign means, by its drawing or its name.
"use strict";

const MAX_SHOWN_SIGN_COUNT = 60;
const DRAWING_PX = 48, DRAWING_COLUMN_COUNT = 32; // Of `signs.webp`, whose names are in `signs.json`.
const formatSignName = (code) => code.split("--")[1].replaceAll("-", " ");
const formatSignGroup = (code) => code.split("--")[0];

// Returns the codes that have every word of `query`, those that the survey has most of first.
function searchSigns(codes, query, counts) {
  const words = query.toLowerCase().split(/[\s-]+/).filter(Boolean);
  const matches = codes.filter((code) => words.every((word) => code.split("-").some((part) => (/^\d+$/.test(word) ? part === word : part.startsWith(word)))));
  const countSigns = (code) => counts.get(code)?.length ?? 0, isMinor = (code) => !["regulatory", "warning"].includes(formatSignGroup(code));
  return matches.toSorted((a, b) => countSigns(b) - countSigns(a) || isMinor(a) - isMinor(b) || formatSignName(a).length - formatSignName(b).length);
}

function SignDrawing({ index }) {
  const position = [index % DRAWING_COLUMN_COUNT, Math.floor(index / DRAWING_COLUMN_COUNT)].map((cell) => `${-DRAWING_PX * cell}px`).join(" ");
  return index >= 0 && html`<i style=${{ backgroundPosition: position }} />`;
}

function SignPicker({ asset, codes, end }) {
  const [query, setQuery] = useState(""), counts = useMemo(() => Map.groupBy(board.assets.filter((each) => each.sign), (each) => each.sign), []);
  const matches = searchSigns([...new Set([...counts.keys(), ...codes])], query, counts);
  return html`<form onSubmit=${(event) => { event.preventDefault(); if (query.trim() && matches.length) end(matches[0]); }}>
    <p class="sign-query"><img src=${getThumbnailUrl(asset)} alt="" onError=${({ target }) => { target.hidden = true; }} /><input type="search" aria-label="Search the signs" placeholder="yield, speed 50, curve left" value=${query} onInput=${({ target }) => setQuery(target.value)} /></p>
    <div class="signs" role="group" aria-label="Signs">
      ${matches.slice(0, MAX_SHOWN_SIGN_COUNT).map((code) => html`<button type="button" aria-pressed=${code === asset.sign} onClick=${() => end(code)}>
        <${SignDrawing} index=${codes.indexOf(code)} /><span>${formatSignName(code)} <small>${formatSignGroup(code)}</small></span></button>`)}
      ${!matches.length && html`<${Empty}>No sign has that name.<//>`}
    </div>
    <small>${matches.length > MAX_SHOWN_SIGN_COUNT ? `And ${figure(matches.length - MAX_SHOWN_SIGN_COUNT)} more. Type a word of its name.` : "Enter takes the first."}</small>
    <p class="buttons"><button type="button" onClick=${() => end("")}>None of these</button><button type="button" onClick=${() => end(null)}>Cancel</button></p>
  </form>`;
}

async function changeSign(asset) {
  if (asset.type !== "sign") throw new Error(`${nameOf(asset)} is not a sign. Change its type first.`);
  const codes = await request("sign-names");
  const code = await inDialog(`${nameOf(asset)} means`, ({ end }) => html`<${SignPicker} asset=${asset} codes=${codes} end=${end} />`);
  await correct("sign", code, code ? `now means “${formatSignName(code)}”` : "has no name now");
}
