// Toasts and alerts.

import { $ } from "./dom.js";
import { words } from "./words.js";

const TOAST_MILLISECONDS = 3000;
let toastTimer;

export function showToast(text) {
  Object.assign($("#toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, TOAST_MILLISECONDS);
}

export function hideToast() {
  $("#toast").hidden = true;
}

export function showAlert(text) {
  $("#alert p").textContent = text;
  $("#alert").showModal();
}

export async function copy(text) {
  showToast(words(await navigator.clipboard.writeText(text).then(() => "copied", () => "notCopied")));
}
