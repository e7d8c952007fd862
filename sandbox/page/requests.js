// What the page asks of the sandbox.

import { showToast } from "./notices.js";
import { address, seat } from "./seat.js";
import { words } from "./words.js";

const CAUSES = { 413: "tooLarge", 415: "notAPicture" };

// The answer, or null once the person has been told why there is none.
export async function post(path, body, speaker = seat) {
  const response = await fetch(address(path, speaker), { method: "POST", body }).catch(() => null);
  if (response?.ok) return response.json();
  showToast(words(CAUSES[response?.status] ?? "failed"));
  return null;
}
