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

  interface Session {
    name: string;
    role: string;
    reviews: boolean;
    scope: string;
    scopes: string[];
    kinds: string[];
    profiles: string[];
    limit: number;
  }

  interface PageProps {
    session: Session;
    query: URLSearchParams;
    id: string;
  }

  /** One thing to decide on. A contradiction has two entries. */
  interface Task {
    key: string;
    type: "proposal" | "recheck" | "contradiction";
    id: number;
    entries: number[];
    group: Heading;
    twins: Api["Peer"][];
  }

  interface Heading {
    key: string;
    title: string;
    detail: string;
  }

  /** A button and its key. With `refusal`, it only says why it cannot be done. */
  interface Choice {
    key: string;
    label: string;
    tone?: "go" | "stop";
    refusal?: string;
    act: () => void;
  }
}
