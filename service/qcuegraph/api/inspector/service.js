// Calls to the service. Paths are relative, so the page also works under a proxy's prefix.

import { $ } from "./dom.js";

const POLL_MS = 150;
const failure = (code, detail) => Object.assign(new Error(detail), { code });
const failingAs = (code) => () => Promise.reject(failure(code));

export const key = () => $("key").value.trim();

export async function call(path, request = {}) {
  if (!/^[!-~]*$/.test(key())) throw failure("unauthorized");
  const headers = { ...request.headers, ...(key() && { Authorization: `Bearer ${key()}` }) };
  const reply = await fetch(path, { ...request, headers }).catch(failingAs("unreachable"));
  // Read here, so that a connection that drops halfway is reported like one that was never made.
  const body = await reply.blob().catch(failingAs("unreachable"));
  if (reply.ok) return body;
  const problem = await asJson(body).catch(() => ({}));
  if (problem.code === "unauthorized" && !key()) throw failure("no_key");
  throw failure(problem.code, problem.detail ?? `The service, or a proxy before it, answered with status ${reply.status}.`);
}

// A whole number that JavaScript would round, such as a long account number, is kept as its digits.
const exactly = (_, value, context) => (Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source) || value;

export const asJson = async (body) => JSON.parse(await body.text(), exactly);
export const get = (path, signal) => call(path, { signal }).then(asJson);

export function post(path, query, signal) {
  return call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(query), signal });
}

export async function upload(file, signal, onProgress) {
  await file.slice(0, 1).arrayBuffer().catch(failingAs("unreadable_file"));
  let status = await call("documents", { method: "POST", headers: { Prefer: "respond-async" }, body: file, signal }).then(asJson);
  while (status.status === "processing") {
    onProgress(status);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    status = await get(`documents/${status.id}`, signal);
  }
  if (status.error) throw failure(status.error.code, status.error.detail);
  return status;
}

// The key is named, not copied, since commands get pasted into chats and tickets.
export function asCurl(path, query) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const authorization = key() ? ' -H "Authorization: Bearer $QCUEGRAPH_API_KEY"' : "";
  return `curl ${quoted(new URL(path, location.href).href)}${authorization} -H 'Content-Type: application/json' -d ${quoted(JSON.stringify(query))}`;
}
