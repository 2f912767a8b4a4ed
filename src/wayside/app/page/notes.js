// Editing an asset's note. The dialog stays open until the note is saved.
"use strict";

function NoteForm({ asset, end }) {
  const [text, setText] = useState(asset.note ?? ""), [shownNote, setShownNote] = useState(text), [error, setError] = useState(""), [isSaving, setSaving] = useState(false);
  const save = async () => {
    setSaving(true);
    try {
      const answer = await request(`corrections?after=${link.after}`, { asset_id: asset.key, action: "note", value: text, shown_note: shownNote });
      const otherNote = answer.conflicting_note;
      if (otherNote === undefined) return end(hear(answer));
      setShownNote(otherNote);
      setText([otherNote, text].filter(Boolean).join("\n"));
      setError(`Not saved yet: this note was ${otherNote ? "changed elsewhere meanwhile. That text now stands above yours" : "deleted elsewhere meanwhile"}. Check it, and save again.`);
    } catch (failure) {
      setError(`Not saved. ${failure.message}`);
    }
    return setSaving(false);
  };
  return html`<${Form} end=${end} submit=${save} disabled=${isSaving}>
    <textarea aria-label="Note" maxlength="2000" rows="4" value=${text} onInput=${({ target }) => setText(target.value)} />
    <p class="failed" role="alert">${error}</p><//>`;
}

async function editNote(asset) {
  const answer = await inDialog(`Note on ${nameOf(asset)}`, ({ end }) => html`<${NoteForm} asset=${asset} end=${end} />`);
  if (answer) await finishStep(answer, `${nameOf(asset)} has ${asset.note ? "its note" : "no note now"}`);
}
