// The strip of pictures that the bot offers while its name is being typed.

import { $, element } from "./dom.js";
import { post } from "./requests.js";
import { words } from "./words.js";

let asked = null;

export function hideResults() {
  asked = null;
  $("#results").hidden = true;
}

export async function showResults(typed, onShared) {
  asked = typed;
  const files = await post("/search", new URLSearchParams({ words: typed }));
  if (!files || asked !== typed) return;
  const pictures = files.map((file) => {
    const onclick = async () => (await post("/share", new URLSearchParams({ file }))) && onShared();
    return element("button", { onclick }, element("img", { src: `/files/${file}`, alt: words("photo") }));
  });
  $("#results").replaceChildren(...(pictures.length ? pictures : [element("p", {}, words("noResults"))]));
  $("#results").hidden = false;
}
