// Fields that show a value, and take a new one on Enter or when they are left.

import { tell } from "./notices.js";

/** `take` gets the text, and may throw. Afterwards `show` puts back whatever is true. */
export function bindField(input, take, show) {
  input.onchange = async () => {
    try {
      await take(input.value.trim());
    } catch (error) {
      tell(error.message);
    }
    show();
  };
  input.onfocus = () => input.select();
  input.onkeydown = (event) => {
    if (event.key === "Escape") input.value = input.defaultValue;
    if (event.key === "Escape" || event.key === "Enter") input.blur(); // so that Space plays again
  };
}

/** Unless the user is typing there. */
export function showValue(input, text) {
  const isBeingTyped = input === document.activeElement && input.value !== input.defaultValue;
  input.defaultValue = text;
  if (!isBeingTyped && input.value !== input.defaultValue) input.value = text;
}

/** From seconds, m:ss or h:mm:ss. */
export function readTime(text) {
  if (!/^(\d+:){0,2}(\d+[.,]?\d*|[.,]\d+)$/.test(text))
    throw new Error(`"${text}" is not a time: give seconds, or m:ss`);
  return text
    .replace(",", ".")
    .split(":")
    .reduce((sum, part) => 60 * sum + Number(part), 0);
}

/** From 4000, 4k or 4 kHz. */
export function readHertz(text) {
  const [, number, kilo] = /^(\d+(?:\.\d*)?) ?(k?)(?:hz)?$/i.exec(text) ?? [];
  if (!number) throw new Error(`"${text}" is not a frequency: give Hz, as in 4000 or 4k`);
  return Number(number) * (kilo ? 1000 : 1);
}
