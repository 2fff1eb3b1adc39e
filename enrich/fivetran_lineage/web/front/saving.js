// Saves a list as CSV, or a picture as a file that needs none of the page's styles.
import { h, svg } from "portal/dom.js";

const PAINT = [
  "fill",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "font-size",
  "font-weight",
  "font-family",
  "text-anchor",
  "letter-spacing",
];
const LONGEST_SIDE = 8000;

/** @param {SVGSVGElement} picture */
function standalone(picture) {
  const copy = /** @type {SVGSVGElement} */ (picture.cloneNode(true)),
    copies = copy.querySelectorAll("*");
  picture.querySelectorAll("*").forEach((element, n) => {
    const style = getComputedStyle(element);
    for (const name of PAINT) copies[n].setAttribute(name, style.getPropertyValue(name));
    copies[n].removeAttribute("href");
  });
  const { width, height } = picture.viewBox.baseVal;
  copy.setAttribute("width", String(width));
  copy.setAttribute("height", String(height));
  copy.prepend(
    svg("rect", { width, height, fill: getComputedStyle(document.body).backgroundColor }),
  );
  return new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
}

/**
 * @param {Blob} blob
 * @returns {Promise<Blob>}
 */
async function rasterized(blob) {
  const image = new Image();
  image.src = URL.createObjectURL(blob);
  await image.decode();
  const scale = Math.min(2, LONGEST_SIDE / Math.max(image.width, image.height));
  const canvas = h("canvas", {
    width: Math.ceil(image.width * scale),
    height: Math.ceil(image.height * scale),
  });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve, reject) => canvas.toBlob((png) => (png ? resolve(png) : reject())));
}

/**
 * @param {SVGSVGElement} picture
 * @param {string} name
 * @param {"svg" | "png"} format
 */
export async function savePicture(picture, name, format) {
  const blob = format === "png" ? await rasterized(standalone(picture)) : standalone(picture);
  download(blob, `${name}.${format}`);
}

/**
 * @param {Blob} blob
 * @param {string} name
 */
function download(blob, name) {
  h("a", { href: URL.createObjectURL(blob), download: name }).click();
}

/**
 * @template T
 * @param {string} name
 * @param {(keyof T & string)[]} headings
 * @param {T[]} items
 */
export function saveTable(name, headings, items) {
  const rows = [headings, ...items.map((item) => headings.map((key) => String(item[key] ?? "")))];
  // A spreadsheet would run a cell that starts as a formula does.
  const guarded = (/** @type {string} */ cell) => cell.replace(/^(?='*\s*[=+\-@]|'*[\t\r])/, "'");
  const lines = rows.map((row) => row.map((cell) => `"${guarded(cell).replaceAll('"', '""')}"`));
  // Without the byte-order mark, Excel reads UTF-8 as the system's code page.
  download(new Blob([`\ufeff${lines.join("\r\n")}\r\n`], { type: "text/csv" }), `${name}.csv`);
}
