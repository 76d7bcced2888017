// The service's codes and figures, as sentences for a person.

export const REASONS = {
  anchored: "The question's words were found, so only the lines that go with them are shown.",
  inferred: "The lines were found by their kind, place or meaning, so only they are shown.",
  token_budget: "The whole page would be too small to read within the budget, so only the likeliest lines are shown.",
  detected: "The thing that was asked about was found in the photograph.",
  scene_text: "The writing was found in the photograph, and is shown with what is around it.",
  no_text: "The page has no text to search, so all of it is shown.",
  unreadable_text: "Some of the text could not be read, so the whole page is shown.",
  no_anchor: "Nothing on the page matches the question's words.",
  low_confidence: "It is not sure enough where the answer is, so the whole page is shown.",
  global_question: "The question needs more than a few lines, so the whole page is shown.",
  unrecognised_question: "This does not seem to ask for anything, so the whole page is shown.",
  chart: "The page is a chart, so all of it is shown.",
  photo: "This is a photograph, so all of it is shown.",
  no_saving: "Showing only the evidence would save this reader little, so the whole page is shown.",
  whole_document: "The question is about the whole document.",
  requested: "You chose to see the whole page.",
};

const KINDS = {
  window: "a crop",
  packed: "only the evidence",
  compact: "the compact page",
  full: "the whole page",
};

// Any other error has a sentence of its own from the service.
const ERRORS = {
  unreachable: "The service cannot be reached. Check that it is running and that you are online, then try again.",
  no_key: "This service needs an API key. Type it in the box at the top, and press Enter.",
  unauthorized: "The service does not know this API key. Check it, and press Enter.",
  empty_file: "This file is empty.",
  unreadable_file: "This file cannot be read. It may be a folder, or have changed since it was opened. Open it again.",
};

// A message about an option starts with the option's name.
const OPTIONS = { "max_image_tokens: ": "The budget does not suit this reader: ", "schema: ": "The schema cannot be used: " };

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const listed = (items) => new Intl.ListFormat("en").format(items.map(String));
const pagesNamed = (numbers) => `page${numbers.length > 1 ? "s" : ""} ${listed(numbers.toSorted((a, b) => a - b))}`;

export function errorSentence({ code, message }) {
  const option = Object.keys(OPTIONS).find((start) => message.startsWith(start));
  return ERRORS[code] ?? (option ? OPTIONS[option] + message.slice(option.length) : message).replaceAll("`", "");
}

// The service's notes name fields of the API, which this page does not show.
export function noteSentence(note, pagesShown) {
  return note
    ?.replace("`pages_shown` alone", () => `${pagesNamed(pagesShown)} alone`)
    .replace("Ask a `page` at a time", "Tick “ask about this page only” to ask a page at a time");
}

export function reasonSentence({ reason, strategy, confidence }) {
  const isRated = strategy === "focus" && confidence !== null;
  return REASONS[reason] + (isRated ? ` The chance that nothing is missing is ${Math.floor(100 * confidence)}%.` : "");
}

export function plannedCost({ tokens, page_tokens, profile, legible }, mayAddPages) {
  const share = Math.round((100 * tokens) / page_tokens) || "under 1";
  return [
    `${count(tokens, "image token")}, ${share}% of the page's ${page_tokens.toLocaleString("en")}, by the rule of ${profile}.`,
    legible ? "" : "The text is too small to read.",
    mayAddPages ? "Asking the reader may send other pages too." : "",
  ].join(" ");
}

export function spentCost({ usage, calls }) {
  if (!calls.length) return "Nothing was sent.";
  const images = calls.flatMap((call) => call.views).length;
  return `${count(usage.image_tokens, "image token")} in all, for ${count(images, "image")} in ${count(calls.length, "call")}.`;
}

export const viewCaption = ({ page, kind, tokens }) => `Page ${page}, ${KINDS[kind]}: ${count(tokens, "token")}`;

export function sourceSentence(citations) {
  if (!citations.length) return "No one place in what the reader was shown has these words, so nothing is marked.";
  return `It stands on page ${citations[0].page}, where it is marked.`;
}

export function progressSentence({ pages, pages_done }) {
  return pages > 1 ? `Reading the pages: ${pages_done} of ${pages} done…` : "Reading the page…";
}
