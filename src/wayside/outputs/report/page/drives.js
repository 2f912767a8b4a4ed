// The survey's drives, the latest first.
"use strict";

function DriveTable() {
  const { DriveTools } = host;
  if (!board.drives.length) return html`<${Empty}>This survey has no drives yet.<//>`;
  const format = (each) => [
    html`<b>${each.drive}</b>${each.notes.map((note) => html`<small>${note}</small>`)}`, timeOf(each.recorded), each.km === null ? "no GPS" : distance(1000 * each.km),
    ...[each.passes, each.present, each.hidden, each.missing, each.unseen].map(figure), ...(DriveTools ? [html`<${DriveTools} drive=${each.drive} />`] : []),
  ];
  const columns = ["Drive", "Recorded (UTC)", "Length", "Passes", "Present", "Hidden", "Missing", "Unseen", ...(DriveTools ? ["Change"] : [])];
  return html`<${LongTable} label="Drives" columns=${columns} items=${board.drives.toReversed()} format=${format} />`;
}

const Drives = () => html`<div class="sheet"><section><h2>Drives</h2><${DriveTable} /></section></div>`;
