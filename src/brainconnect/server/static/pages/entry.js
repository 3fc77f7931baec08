// The page of one entry, with all that the ledger knows about it and that this login may see.

import { html } from "../common/html.js";
import { ReaderEntryPage } from "../entry/reader-page.js";
import { ReviewerEntryPage } from "../entry/reviewer-page.js";

/**
 * Shows an entry: in full to a reviewer, and to anybody else as far as an agent may read it.
 * @param {PageProps} props
 */
export function EntryPage({ session, id }) {
  const Page = session.reviews ? ReviewerEntryPage : ReaderEntryPage;
  return html`<${Page} reference=${id} />`;
}
