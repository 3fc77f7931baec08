/**
 * The button that adds a fact or a document to `scope`.
 * @param {{session: Session, scope?: string}} _props
 */
export const AddButton = (_props) => null;
