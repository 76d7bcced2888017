// Runs in a drawn document. For each label, gives every place where it stands, as the boxes of its words.
// A label is text of the page, or "first words ... last words". Spaces do not count.
(labels) => {
  const characters = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.parentElement.tagName === "STYLE") continue;
    for (let offset = 0; offset < node.length; offset++) {
      if (/\S/.test(node.data[offset])) characters.push({ node, offset });
    }
  }
  const text = characters.map(({ node, offset }) => node.data[offset]).join("");

  const isInsideWord = (at) => {
    const { node, offset } = characters[at] ?? { offset: 0 };
    return offset > 0 && /^(?:[A-Za-z]{2}|\d[\d.,]\d?|[.,]\d)/.test(node.data.slice(offset - 1)) &&
      !/^\d[.,](?!\d)/.test(node.data.slice(offset - 1));
  };

  const boxesOf = (start, end) => {
    const ranges = new Map();
    for (const { node, offset } of characters.slice(start, end)) {
      if (!ranges.has(node)) {
        ranges.set(node, document.createRange());
        ranges.get(node).setStart(node, offset);
      }
      ranges.get(node).setEnd(node, offset + 1);
    }
    const rectangles = [...ranges.values()].flatMap((range) => [...range.getClientRects()]);
    return rectangles.filter((box) => box.width > 1).map((box) => [box.left, box.top, box.right, box.bottom]);
  };

  return labels.map((label) => {
    const [first, ...rest] = label.split(" ... ").map((part) => part.replace(/\s/g, ""));
    const places = [];
    for (let start = text.indexOf(first); start >= 0 && first; start = text.indexOf(first, start + 1)) {
      let end = start + first.length;
      for (const part of rest) {
        const found = end < 0 ? -1 : text.indexOf(part, end);
        end = found < 0 ? -1 : found + part.length;
      }
      if (end > 0 && !isInsideWord(start) && !isInsideWord(end)) places.push(boxesOf(start, end));
    }
    return places.filter((boxes) => boxes.length);
  });
};
