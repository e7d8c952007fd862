// The message that is replied to, in one line. Tapping it goes there.

import { $, element } from "./dom.js";
import { words } from "./words.js";

export function quote({ id, sender, text, file, poll }) {
  const onclick = () => $(`#message-${id}`)?.scrollIntoView({ behavior: "smooth", block: "center" });
  const gist = element("span", {}, text || poll?.question || words(file.kind));
  return element("button", { className: "quote", onclick }, element("b", {}, sender), gist);
}
