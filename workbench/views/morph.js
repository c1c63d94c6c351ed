// Brings elements up to date with new markup, in place. Replacing them would swallow a click that
// is half done, close an open menu, and lose the caret and whatever is being typed.

// A control that now does something else is another control, and must not inherit a gesture.
const identity = (node) =>
  node.dataset
    ? [node.nodeName, node.getAttribute("name"), node.dataset.action, node.dataset.value, node.dataset.form].join()
    : node.nodeName;

export function morph(parent, wanted) {
  const surplus = new Map(); // by identity: how many more there are than are wanted
  const count = (node, step) => surplus.set(identity(node), (surplus.get(identity(node)) ?? 0) + step);
  for (const node of parent.childNodes) count(node, 1);
  for (const node of wanted.childNodes) count(node, -1);

  let next = parent.firstChild;
  const dropNext = () => {
    const dropped = next;
    next = next.nextSibling;
    count(dropped, -1);
    dropped.remove();
  };
  for (const node of [...wanted.childNodes]) {
    const matches = () => next && identity(next) === identity(node);
    while (next && !matches() && surplus.get(identity(next)) > 0) dropNext();
    if (matches()) {
      update(next, node);
      next = next.nextSibling;
    } else {
      count(node, 1);
      parent.insertBefore(node, next);
    }
  }
  while (next) dropNext();
}

function update(node, wanted) {
  if (!node.dataset) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  const [held, given] = [node.value, wanted.value];
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  morph(node, wanted);
  if (node.nodeName === "INPUT" || node.nodeName === "SELECT") {
    const value = node.dataset.form || node.beingTyped ? held : given;
    if (node.value !== value) node.value = value;
  }
}
