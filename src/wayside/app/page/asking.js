// Asking the user.
"use strict";

const dialogs = [];

// `Content` is given `end`, which closes the dialog with an answer. Cancelling gives null.
function inDialog(title, Content) {
  return new Promise((resolve) => {
    dialogs.push({ title, Content, resolve });
    redraw();
  });
}

function Dialog({ dialog }) {
  const node = useRef();
  const end = (answer) => {
    if (!dialogs.includes(dialog)) return;
    dialogs.splice(dialogs.indexOf(dialog), 1);
    node.current.close();
    redraw();
    dialog.resolve(answer);
  };
  useLayoutEffect(() => {
    node.current.showModal();
    node.current.querySelector("input:checked")?.focus();
  }, []);
  return html`<dialog ref=${node} aria-label=${dialog.title} onClose=${() => end(null)}><h2>${dialog.title}</h2><${dialog.Content} end=${end} /></dialog>`;
}

function Form({ end, verb = "Save", disabled, submit = (form) => end(new FormData(form).get("answer") ?? true), children }) {
  const onKeyDown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || !event.target.matches("textarea")) return;
    event.preventDefault();
    event.currentTarget.requestSubmit();
  };
  return html`<form onKeyDown=${onKeyDown} onSubmit=${(event) => { event.preventDefault(); if (!disabled) submit(event.currentTarget); }}>${children}
    <p class="buttons"><button type="button" onClick=${() => end(null)}>Cancel</button><button class="primary" disabled=${disabled}>${verb}</button></p></form>`;
}

const Radios = ({ options, first = options[0]?.[0], choose }) => options.map(([value, text]) => html`
  <label class="tick"><input type="radio" name="answer" value=${value} defaultChecked=${value === first} onChange=${() => choose?.(value)} /> ${text}</label>`);
const Tick = ({ checked, set, children }) => html`<label class="tick"><input type="checkbox" checked=${checked} onChange=${({ target }) => set(target.checked)} /> <span>${children}</span></label>`;

const ask = (title, fields, verb) => inDialog(title, ({ end }) => html`<${Form} end=${end} verb=${verb}>${fields}<//>`);
const askChoice = (title, options, first) => ask(title, html`<${Radios} options=${options} first=${first} />`);
const askText = (title, text, more) => ask(title, html`<input name="answer" aria-label=${title} defaultValue=${text} onFocus=${({ target }) => target.select()} ...${more} />`);
const askWhether = (title, text, verb) => ask(title, html`<p>${text}</p>`, verb);
