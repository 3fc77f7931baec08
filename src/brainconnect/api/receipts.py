from brainconnect.api.operation import Session


class Receipts(Session):
    pass
