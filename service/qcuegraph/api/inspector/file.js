// The file that is open, and its document in the service. It is uploaded in the lane "open".

import { $, say } from "./dom.js";
import { offerBudgetsFrom } from "./form.js";
import { get, upload } from "./service.js";
import { showProgress, signalOf } from "./tasks.js";
import { progressSentence } from "./wording.js";

export const current = {
  file: null,
  document: null, // its status, once it has been read
  hasReader: false,
};
let restoring = null; // the upload of a document that has expired, which every task then waits for

export function closeDocument() {
  current.document = restoring = null;
}

export async function loadReader(signal) {
  const reader = await get("reader", signal);
  current.hasReader = $("no-reader").hidden = reader.is_set;
  offerBudgetsFrom(reader.min_image_tokens);
}

export async function loadFile(file, signal) {
  signal.throwIfAborted();
  current.file = file;
  say("name", file.name);
  showProgress(signal, "Sending the file…");
  await loadReader(signal);
  const onProgress = (status) => showProgress(signal, progressSentence(status), status.pages_done / status.pages);
  const uploaded = await upload(file, signal, onProgress);
  signal.throwIfAborted();
  current.document = uploaded;
}

// It goes on when the task that needed it is stopped, so that typing does not start it afresh.
function restore() {
  const signal = signalOf("open");
  restoring ??= loadFile(current.file, signal).finally(() => {
    showProgress(signal);
    if (!signal.aborted) restoring = null;
  });
  return restoring;
}

// The same task, but if the document has expired, it is uploaded again and the task is done once more.
export const withDocument = (task) => async (signal) => {
  if (!restoring) {
    try {
      return await task(signal);
    } catch (error) {
      if (error.code !== "document_not_found" || signal.aborted) throw error;
    }
  }
  showProgress(signal);
  await restore();
  signal.throwIfAborted();
  await task(signal);
};
