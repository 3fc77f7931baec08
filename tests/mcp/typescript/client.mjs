// Usage: node client.mjs TEXT URL [TOKEN]. Prints what the server answered, as JSON.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [text, url, token] = process.argv.slice(2);
const headers = token ? { Authorization: `Bearer ${token}` } : {};
const client = new Client({ name: "typescript", version: "1" });
const call = async (name, args) =>
  (await client.callTool({ name, arguments: args })).structuredContent;

try {
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
  );
} catch (error) {
  console.log(JSON.stringify({ status: error.code }));
  process.exit();
}
// Listing first makes the client check each reply against its tool's output schema.
const tools = (await client.listTools()).tools.map((tool) => tool.name);
const captured = await call("brain_capture", { text });
const recalled = await call("brain_recall", { query: text });
const promoted = await call("brain_promote", { candidate_id: captured.candidate_id });
console.log(JSON.stringify({ tools, captured, recalled, promoted }));
await client.close();
