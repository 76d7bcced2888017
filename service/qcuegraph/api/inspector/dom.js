// Text from a file or a reader is only ever set as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// An element that has nothing to say takes no room.
export function say(id, text) {
  $(id).textContent = text ?? "";
  $(id).hidden = !text;
}
