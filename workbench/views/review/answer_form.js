// Follows markup.js. Sends the card's answers, and keeps what is typed with the row that it is for.

const TIME_TO_SEE = 250; // milliseconds; an answer that comes sooner was not made for this row
const NEXT_ROW = Symbol("the row that is on its way");
const drafts = new Map(); // by row key, so that they outlast a rebuilt page

function answerForm({ model, el }) {
  const fields = [...el.querySelectorAll("input")];
  const [form, warning] = [".answers", ".too-soon"].map((part) => el.querySelector(part));
  let [card, sent, seen, pressedOn, seeTimer, warningTimer] = [{}, 0, false];
  const waiting = () => model.card.heard < sent;
  const typedFor = () => (waiting() ? NEXT_ROW : card.key);

  const allow = (allowed) => {
    seen = allowed;
    for (const button of form.querySelectorAll(":scope > :not([value=undo])")) button.ariaDisabled = !allowed;
  };
  const fill = () => {
    const shown = { ...(waiting() ? {} : card.shown), ...drafts.get(typedFor()) };
    for (const field of fields) if (field.value !== (shown[field.name] ?? "")) field.value = shown[field.name] ?? "";
  };
  const show = () => {
    if (waiting()) return;
    const moved = card.key !== model.card.key;
    card = model.card;
    if (card.labelled && moved && drafts.get(card.key)?.sent) drafts.delete(card.key);
    if (drafts.has(NEXT_ROW)) drafts.set(card.key, { ...drafts.get(card.key), ...drafts.get(NEXT_ROW), sent: false });
    drafts.delete(NEXT_ROW);
    fill();
    el.querySelector("datalist").replaceChildren(...card.kinds.map((kind) => new Option(kind)));
    for (const button of form.children) button.disabled = !(button.value === "undo" ? card.canUndo : card.key);
    if (moved || !seen) {
      allow(false);
      clearTimeout(seeTimer);
      seeTimer = setTimeout(() => allow(!waiting()), TIME_TO_SEE);
    }
  };
  const warn = (button) => {
    refuse(button);
    warning.hidden = false;
    clearTimeout(warningTimer);
    warningTimer = setTimeout(() => (warning.hidden = true), 4000);
  };

  el.addEventListener("input", ({ target }) => {
    drafts.set(typedFor(), { ...drafts.get(typedFor()), [target.name]: target.value, sent: false });
    warning.hidden = true;
  });
  el.addEventListener("keydown", ({ key, target, isComposing }) => {
    if (key === "Enter" && target.matches("input") && !isComposing) el.focus();
  });
  form.addEventListener("pointerdown", () => (pressedOn = card.key));
  form.addEventListener("click", ({ target, detail }) => {
    const button = target.closest("button");
    if (!button) return;
    if (button.value !== "undo" && (!seen || (detail && pressedOn !== card.key))) return warn(button);
    // Null stands for a field that says what is stored, and so must not overwrite a later change.
    const texts = fields.map(({ name, value }) => (value === card.stored[name] ? null : value));
    if (drafts.has(card.key) && !["skip", "undo"].includes(button.value)) drafts.get(card.key).sent = true;
    sent = Math.max(Date.now(), sent + 1, model.card.heard + 1);
    send(model, form.dataset.send, sent, button.value, card.position, ...texts);
    warning.hidden = true;
    allow(false);
    fill();
  });
  model.on("card", show);
  show();
}

export default {
  render(context) {
    render(context);
    answerForm(context);
  },
};
