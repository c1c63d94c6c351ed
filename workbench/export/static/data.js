// What Python packed into the page. A row is a number from 0 to `size`.

const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

const packed = new Blob([bytesOf(document.getElementById("data").textContent)]);
const json = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).text();

export const data = JSON.parse(json, (_, value) =>
  value?.base64 === undefined ? value : new ARRAYS[value.dtype](bytesOf(value.base64).buffer),
);
export const { style } = data;
/** When the file was written, in milliseconds. */
export const made = Date.parse(document.querySelector("meta[name=date]").content);
export const size = data.keys.length;

export const textOf = (column, row) => column.texts[column.codes[row]];
