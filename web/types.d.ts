// The page's types. Those of the operations come from their declarations, through `make lint`.

import type { ComponentChildren } from "preact";
import type { components, paths } from "../.tools/api";

type Post<Name extends string> = paths[`/v1/${Name}` & keyof paths]["post"];
type Json<Part> =
  NonNullable<Part> extends { content: { "application/json": infer T } } ? T : never;

declare global {
  type Api = components["schemas"];
  type Arguments<Name extends string> = Json<NonNullable<Post<Name>>["requestBody"]>;
  type Result<Name extends string> = Json<NonNullable<Post<Name>>["responses"][200]>;
  type View = ComponentChildren;

  /** Who is logged in, and the choices that the search form offers them. */
  interface Session {
    name: string;
    role: string;
    reviews: boolean;
    scope: string;
    scopes: string[];
    kinds: string[];
    profiles: string[];
    limit: number;
    /** The most tokens in an agent's brief, if the page runs beside the hooks' configuration. */
    start_budget: number | null;
  }

  /** What the shell passes to every page. `id` and `query` come from the URL. */
  interface PageProps {
    session: Session;
    query: URLSearchParams;
    id: string;
  }

  /** One thing to decide on. Rivals and a contradiction have two entries, and a document none. */
  interface Task {
    key: string;
    type: "proposal" | "recheck" | "contradiction" | "rivals" | "document";
    id: number;
    entries: number[];
    group: TaskGroup;
    /** The duplicates that are folded into a proposal, and share its decision. */
    twins: Api["Peer"][];
    document?: Api["WaitingDocument"];
    /** It is a passage, listed under its opened document. Only the document counts as waiting. */
    isNested?: boolean;
    /** Its place among what agents have needed, if they have. The lowest comes first. */
    needRank?: number;
  }

  /** The task of deciding on a whole imported file, or on a change to one. */
  type DocumentTask = Task & { document: Api["WaitingDocument"] };

  /** The heading under which a task is listed. */
  interface TaskGroup {
    key: string;
    title: string;
    detail: string;
  }

  /** An entry's card, with its task if it is shown in a queue. */
  interface TaskCard {
    task?: Task;
    card: Api["Card"];
  }

  /** Something that the reviewer can do about a task, by a key or a button. */
  interface Choice {
    key: string;
    /** Without a label, it has a key and no button. */
    label?: string;
    tone?: "primary" | "danger";
    /** Why it cannot be done. If set, it has no button, and its key shows this. */
    refusal?: string;
    run?: () => void;
  }

  /** Opens a dialog that outlasts its card. `render` is given the function that closes it. */
  type ShowDialog = (render: (onClose: () => void) => View) => void;

  /** Takes the choice that has this key. `event` is the click, if there was one. */
  type OnChoose = (key: string, event?: MouseEvent) => void;
}
