// Choosing a folder or a file of this machine.
"use strict";

const MOST_ENTRIES = 500;
const lastFolders = new Map();
const baseName = (path) => path.split(/[\\/]/).filter(Boolean).at(-1) ?? path;

// Without `suffixes` it gives a folder, and with `surveys` only a survey's.
function choosePath(title, { suffixes, surveys, start } = {}) {
  return inDialog(title, ({ end }) => {
    const [folder, setFolder] = useState(null), [typed, setTyped] = useState(""), [error, setError] = useState(""), list = useRef();
    const give = (path, within) => {
      lastFolders.set(title, within).set("", within);
      end(path);
    };
    const visit = (path, isTyped, isFinal) => request(`folders?path=${encodeURIComponent(path)}`).then((found) => {
      if (suffixes ? found.file : isFinal) return give(suffixes ? found.file : found.path, found.path);
      setFolder(found);
      setTyped((now) => (isTyped === null && now ? now : found.path));
      if (isTyped === false) Object.assign(list.current, { scrollTop: 0 }).focus();
      return setError("");
    }, (failure) => (isTyped === null && path ? visit("", null) : setError(failure.message)));
    useLayoutEffect(() => { visit(start ?? lastFolders.get(title) ?? lastFolders.get("") ?? "", null); }, []);
    const fits = ({ name, sort }) => sort !== "file" || !suffixes || suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
    const entries = folder?.entries.filter(fits) ?? [];
    const open = ({ path, sort }) => ((surveys ? sort === "survey" : sort === "file") ? give(path, folder.path) : visit(path, false));
    return html`<${Form} end=${end} verb=${suffixes ? "Open" : "Choose this folder"} submit=${() => visit(typed, true, true)}>
      <div class="path"><button type="button" aria-label="Up one folder" disabled=${!folder?.parent} onClick=${() => visit(folder.parent, false)}>↑</button>
        <input aria-label="Path" autofocus value=${typed} onInput=${({ target }) => setTyped(target.value)} /></div>
      <p class="places">${folder?.places.map(([name, path]) => html`<button type="button" onClick=${() => visit(path, false)}>${name}</button>`)}</p>
      <div class="entries" ref=${list} tabindex="0" role="group" aria-label="In this folder">
        ${entries.slice(0, MOST_ENTRIES).map((entry) => html`<button type="button" class=${entry.sort} disabled=${entry.sort === "file" && !suffixes} onClick=${(event) => event.detail < 2 && open(entry)}>
          ${entry.name}${entry.sort === "survey" && html` <span class="badge new">survey</span>`}</button>`)}
        ${entries.length > MOST_ENTRIES && html`<${Empty}>And ${figure(entries.length - MOST_ENTRIES)} more, whose path can be typed.<//>`}
        ${folder && !entries.length && html`<${Empty}>Nothing here to choose.<//>`}
      </div>
      <p class="failed" role="alert">${error}</p>
    <//>`;
  });
}
