// Calls to the service. Paths are relative, so the page also works under a proxy's prefix.

const key = () => document.getElementById("key").value.trim();

export async function call(path, request = {}) {
  const headers = { ...request.headers, ...(key() && { Authorization: `Bearer ${key()}` }) };
  const reply = await fetch(path, { ...request, headers });
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({ detail: `The service answered with status ${reply.status}.` }));
  throw Object.assign(new Error(problem.detail), { code: problem.code });
}

export function post(path, query, signal) {
  return call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(query), signal });
}

export async function upload(file, signal, onProgress) {
  let status = await (await call("documents", { method: "POST", headers: { Prefer: "respond-async" }, body: file, signal })).json();
  while (status.status === "processing") {
    onProgress(status);
    await new Promise((resolve) => setTimeout(resolve, 150));
    status = await (await call(`documents/${status.id}`, { signal })).json();
  }
  if (status.error) throw new Error(status.error.detail);
  return status;
}

// The key is named, not copied, since commands get pasted into chats and tickets.
export function asCurl(path, query) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const authorization = key() ? ' -H "Authorization: Bearer $QCUEGRAPH_API_KEY"' : "";
  return `curl ${quoted(new URL(path, location.href).href)}${authorization} -H 'Content-Type: application/json' -d ${quoted(JSON.stringify(query))}`;
}
