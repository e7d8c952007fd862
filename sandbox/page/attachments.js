// Picking photos, a file or a voice note to send.

import { $ } from "./dom.js";
import { showToast } from "./notices.js";
import { words } from "./words.js";

const ACCEPTED = { photo: "image/png,image/jpeg,image/webp", document: "", voice: "audio/*,.oga" };
const ALBUM_SIZE = 10;

export function pickFiles(kind, onPicked) {
  const picker = Object.assign($("#picker"), { accept: ACCEPTED[kind], multiple: kind === "photo", value: "" });
  picker.onchange = async () => {
    const files = [...picker.files];
    if (files.length > ALBUM_SIZE) showToast(words("tooMany")(ALBUM_SIZE));
    else if (files.length) onPicked({ kind, files, seconds: kind === "voice" ? await secondsOf(files[0]) : 0 });
  };
  picker.click();
}

function secondsOf(file) {
  return new Promise((resolve) => {
    const audio = new Audio(URL.createObjectURL(file));
    audio.onloadedmetadata = audio.onerror = () => {
      URL.revokeObjectURL(audio.src);
      resolve(Number.isFinite(audio.duration) ? Math.ceil(audio.duration) : 1);
    };
  });
}
