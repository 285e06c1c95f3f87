// Building the page. Strings become text nodes, so nobody's names can become markup.

export const $ = (selector, root = document) => root.querySelector(selector);

/** An element such as "button.solo", with these properties and children. */
export function make(description, properties = {}, ...children) {
  const [tag, ...classes] = description.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

export function setPressed(button, isPressed) {
  button.setAttribute("aria-pressed", isPressed);
}

/** Sets CSS variables, for the style sheet to place and colour things by. */
export function setVariables(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, value);
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
