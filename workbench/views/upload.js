// A drop zone. The file goes to Python a piece at a time, each piece when the last has arrived.

const PIECE = 3 * 2 ** 20; // as base64, well under the websocket's limit on one message

const base64 = (blob) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });

export function render({ model }) {
  const zone = document.createElement("label");
  const input = Object.assign(document.createElement("input"), { type: "file" });
  const caption = Object.assign(document.createElement("span"), { textContent: model.label });
  zone.append(input, caption);
  let file = null;

  const finish = (text) => {
    file = null;
    input.value = "";
    caption.textContent = text;
  };
  const send = async (offset) => {
    const { name, size } = file;
    caption.textContent = `Sending ${name}: ${Math.floor((100 * offset) / (size || 1))}%`;
    try {
      model.send_msg({ name, size, offset, piece: await base64(file.slice(offset, offset + PIECE)) });
    } catch {
      finish(`The browser cannot read ${name}. Drop one file, not a folder.`);
    }
  };
  const start = (chosen) => {
    if (!chosen || file) return;
    file = chosen;
    send(0);
  };

  model.on("msg:custom", ({ next }) => (file && next ? send(next) : finish(model.label)));
  input.addEventListener("change", () => start(input.files[0]));
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    start(event.dataTransfer.files[0]);
  });
  return zone;
}
