// On paper: the screen, and then every asset that the filters let through, with the pictures of the faults.
"use strict";

function Printout() {
  const assets = view.screen === "assets" ? currentQueue() : filtered();
  const pictures = (asset) => {
    const seen = FAULTS.includes(asset.status) ? host.historyAtHand?.(asset).filter((each) => each.picture) ?? [] : [];
    const shown = [...new Set([seen.findLast((each) => each.state === "present"), seen.findLast((each) => each.state === asset.status) ?? seen.at(-1)])].filter(Boolean);
    return shown.map((each) => html`<figure><img src=${each.picture} alt="" /><figcaption>${whenOf(each)}: ${spaced(each.state)}</figcaption></figure>`);
  };
  const narrowed = FILTERS.slice(1).filter((name) => view[name]).map((name) => `${name === "q" ? "find" : name} ${view[name]}`);
  return html`<h2>${listOf(`${LISTS[listShown()][0]}: ${figure(assets.length)}`, ...narrowed)}</h2>
    <table><thead><tr>${["Asset", "Status", "Where", "Position", "Last seen"].map((title) => html`<th>${title}</th>`)}</tr></thead>
      ${assets.map((asset) => [asset, pictures(asset)]).map(([asset, figures]) => html`<tbody>
        <tr><td><b>${nameOf(asset)}</b> ${asset.title}</td><td>${listOf(asset.status, FAULTS.includes(asset.status) && asset.since && `since ${asset.since}`, formatJob(asset))}</td>
          <td>${placeOf(asset)}</td><td>${asset.lat === null ? "no GPS" : `${asset.lat.toFixed(5)}, ${asset.lon.toFixed(5)}`}</td><td>${asset.last_seen}</td></tr>
        ${(asset.note || figures.length > 0) && html`<tr><td colspan="5">${asset.note && html`<p class="note">${asset.note}</p>`}${figures}</td></tr>`}
      </tbody>`)}
    </table>`;
}

const toPaper = (content) => preact.render(content, document.getElementById("printout"));
addEventListener("beforeprint", () => board && ["overview", "assets", "map", "diagram"].includes(view.screen) && toPaper(html`<${Printout} />`));
addEventListener("afterprint", () => toPaper(null));
