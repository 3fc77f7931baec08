/** The Facts page. */
export const FactsPage = () => null;
