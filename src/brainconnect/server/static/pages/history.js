/** The History page. */
export const HistoryPage = () => null;
