// The strip of pictures that the bot offers while its name is being typed.

import { $, element } from "./dom.js";
import { post } from "./seat.js";
import { words } from "./words.js";

let asked = null;

export function hideResults() {
  asked = null;
  $("#results").hidden = true;
}

export async function showResults(typed, onPicked) {
  asked = typed;
  const files = await post("/search", new URLSearchParams({ words: typed })).catch(() => null);
  if (!files || asked !== typed) return;
  const pictures = files.map((file) => {
    const onclick = () => post("/share", new URLSearchParams({ file })).then(onPicked);
    return element("button", { onclick }, element("img", { src: `/files/${file}`, alt: words("photo") }));
  });
  $("#results").replaceChildren(...(pictures.length ? pictures : [element("p", {}, words("noResults"))]));
  $("#results").hidden = false;
}
