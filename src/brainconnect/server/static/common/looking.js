// A person who looks at facts in the page is not using them, as an agent that recalls them is.

/**
 * Returns the arguments that keep a read out of the figures on use.
 * A reviewer's read is not logged at all. Anybody else's is logged as a listing.
 * @param {Session} session
 */
export const withoutCountingUse = (session) => ({ preview: session.reviews, client: "listed:ui" });
